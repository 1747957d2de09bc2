package config

import (
	"errors"
	"regexp"
	"strings"
)

func decodeHubSpot(n node) HubSpot {
	f := n.fields("token", "token_file", "base_url", "limits")
	limits := f["limits"].fields("per_10s", "associations_per_10s", "search_per_second", "daily_share")
	return HubSpot{
		Token:   f.secret("token", "a service key or private-app token"),
		BaseURL: parse(f["base_url"], "https://api.hubapi.com", parseURL),
		Limits: Limits{
			Per10s:             parse(limits["per_10s"], 0, parseCount),
			AssociationsPer10s: parse(limits["associations_per_10s"], 0, parseCount),
			SearchPerSecond:    parse(limits["search_per_second"], 4, parseRate),
			DailyShare:         parse(limits["daily_share"], 0.8, parseShare),
		},
	}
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
	f := n.fields("tenant_id", "client_id", "client_secret", "client_secret_file", "server", "warehouse",
		"workspace_id", "staging_lakehouse", "ca_file", "endpoints")
	endpoints := f["endpoints"].fields("login", "api", "onelake")
	return &Fabric{
		TenantID:         f["tenant_id"].required("the app registration's directory (tenant) ID").text(),
		ClientID:         f["client_id"].required("the app registration's application (client) ID").text(),
		ClientSecret:     f.secret("client_secret", "the value of the app registration's client secret"),
		Server:           parse(f["server"].required("the warehouse's SQL connection string"), "", parseServer),
		Warehouse:        f["warehouse"].required("the warehouse's name").text(),
		WorkspaceID:      f["workspace_id"].text(),
		StagingLakehouse: f["staging_lakehouse"].text(),
		CAFile:           f["ca_file"].filePath(""),
		Endpoints: Endpoints{
			Login:   parse(endpoints["login"], "", parseURL),
			API:     parse(endpoints["api"], "", parseURL),
			OneLake: parse(endpoints["onelake"], "", parseURL),
		},
	}
}

var serverPattern = regexp.MustCompile(`^(?:tcp:)?([a-z0-9._-]+|\[[0-9a-f:]+\])(?: *[:,] *([0-9]{1,5}))?$`)

// parseServer also takes the "tcp:host,1433" that SQL Server's tools show.
func parseServer(text string) (string, error) {
	match := serverPattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return "", errors.New("use the host name alone, such as xxxx.datawarehouse.fabric.microsoft.com, or host:port")
	}
	return strings.TrimSuffix(match[1]+":"+match[2], ":"), nil
}
