package config

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func decodeHubSpot(n node) HubSpot {
	f := n.fields("token", "token_file", "oauth", "base_url", "limits", "page_size", "schema_refresh")
	limits := f["limits"].fields("per_10s", "associations_per_10s", "search_per_second", "daily_share")
	token, app := decodeCredentials(f)
	return HubSpot{
		Token:         token,
		OAuth:         app,
		BaseURL:       parse(f["base_url"], "https://api.hubapi.com", parseURL),
		PageSize:      parse(f["page_size"], 0, parseCount),
		SchemaRefresh: parse(f["schema_refresh"], 0, parseRefresh),
		Limits: Limits{
			Per10s:             parse(limits["per_10s"], 0, parseCount),
			AssociationsPer10s: parse(limits["associations_per_10s"], 0, parseCount),
			SearchPerSecond:    parse(limits["search_per_second"], 4, parseRate),
			DailyShare:         parse(limits["daily_share"], 0.8, parseShare),
		},
	}
}

func parseRefresh(text string) (time.Duration, error) {
	if word, ok := map[string]time.Duration{"always": 0, "never": Never, "daily": 24 * time.Hour, "weekly": 7 * 24 * time.Hour}[strings.ToLower(text)]; ok {
		return word, nil
	}
	every, err := parseDuration(text)
	if err != nil {
		return 0, errors.New("use always, never, or a length of time such as 24h")
	}
	return every, nil
}

func decodeDestination(n node) Destination {
	if _, err := parseName(n.key); err != nil {
		n.fail("not a valid destination name", err.Error())
	}
	f := n.fields("fabric", "duckdb")
	d := Destination{Name: n.key}
	switch fabric, duckdb := f["fabric"], f["duckdb"]; {
	case fabric.isSet() == duckdb.isSet():
		n.fail("a destination is of exactly one kind", "give it either fabric or duckdb, with the settings indented below")
	case fabric.isSet():
		d.Fabric = decodeFabric(fabric)
	default:
		d.DuckDB = &DuckDB{Path: duckdb.fields("path")["path"].required("a file, such as hubweave.duckdb").filePath("")}
	}
	return d
}

func decodeFabric(n node) *Fabric {
	f := n.fields("auth", "tenant_id", "client_id", "client_secret", "client_secret_file",
		"certificate_file", "certificate_password", "certificate_password_file", "token_file",
		"server", "warehouse", "workspace_id", "staging_lakehouse", "load", "ca_file", "endpoints")
	endpoints := f["endpoints"].fields("login", "api", "onelake")
	d := decodeSignIn(f)
	d.Server = decodeServer(f["server"].required("the warehouse's SQL connection string"))
	d.Warehouse = f["warehouse"].required("the warehouse's name").text()
	d.WorkspaceID = f["workspace_id"].text()
	d.StagingLakehouse = f["staging_lakehouse"].text()
	d.Load = parse(f["load"], "", among("auto", "copy_into", "bulk_copy", "insert"))
	d.CAFile = f["ca_file"].filePath("")
	d.Endpoints = Endpoints{
		Login:   parse(endpoints["login"], "", parseURL),
		API:     parse(endpoints["api"], "", parseURL),
		OneLake: parse(endpoints["onelake"], "", parseURL),
	}
	return d
}

// decodeServer never quotes the value, which may have a password in it.
func decodeServer(n node) string {
	text := n.text()
	if text == "" {
		return ""
	}
	server, err := ParseServer(text)
	if err != nil {
		n.fail("the value is not valid", err.Error())
	}
	return server
}

var (
	serverPattern = regexp.MustCompile(`^(?:tcp\s*:\s*)?([a-z0-9._-]+|\[[0-9a-f:]+\])(?:\s*[:,]\s*([0-9]{1,5}))?$`)
	// A value in quotes or braces may hold semicolons.
	settingPattern = regexp.MustCompile(`([^=;]+)=\s*("(?:[^"]|"")*"|'(?:[^']|'')*'|\{(?:[^}]|\}\})*\}|[^;]*)`)
)

// ParseServer returns the "host" or "host:port" in a host name, in the
// "tcp:host,1433" of SQL Server's tools, or in a whole ADO.NET, ODBC or JDBC
// connection string. Its errors quote nothing.
func ParseServer(text string) (string, error) {
	text = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "jdbc:sqlserver://")
	server, _, _ := strings.Cut(text, ";")
	port := ""
	for _, setting := range settingPattern.FindAllStringSubmatch(text, -1) {
		switch value := strings.Trim(strings.TrimSpace(setting[2]), `"'{}`); strings.TrimSpace(setting[1]) {
		case "server", "servername", "data source", "address", "addr", "network address":
			server = value
		case "port", "portnumber":
			port = value
		}
	}
	match := serverPattern.FindStringSubmatch(strings.TrimSpace(server))
	if match == nil {
		return "", errors.New("copy the SQL connection string from the warehouse's settings, such as xxxx.datawarehouse.fabric.microsoft.com")
	}
	host, port := match[1], cmp.Or(match[2], port)
	if strings.HasSuffix(host, ".database.fabric.microsoft.com") {
		return "", errors.New("this is the address of a SQL database in Fabric; copy the SQL connection string of a Warehouse")
	}
	if port == "" {
		return host, nil
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", errors.New("use a port from 1 to 65535, or none for 1433")
	}
	return host + ":" + port, nil
}
