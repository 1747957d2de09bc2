package config

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	token = "pat-eu1-hunter2-5f3a9c0e-77aa-4b1d"
	// head is four lines long.
	head = "hubspot: {token: " + token + "}\ndestinations:\n  local: {duckdb: {path: a.duckdb}}\nsyncs:\n"
)

func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, text, dotenv string) *Config {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, ".env", dotenv)
	c, err := Load(write(t, dir, FileName, text))
	require.NoError(t, err)
	return c
}

func tokenOf(t *testing.T, c *Config) string {
	t.Helper()
	hubspot, err := c.HubSpot()
	require.NoError(t, err)
	return hubspot.Token.Reveal()
}

const everyKey = `
name: acme
spool: {path: parts}
hubspot:
  token: ${TEST_TOKEN}
  base_url: http://127.0.0.1:9/
  limits: {per_10s: 100, associations_per_10s: 50, search_per_second: 2.5, daily_share: 0.5}
destinations:
  warehouse:
    fabric:
      tenant_id: tenant
      client_id: 0012
      client_secret: " s3cret "
      server: tcp:X.example.com,1433
      warehouse: Sales
      workspace_id: ws
      staging_lakehouse: lake
      ca_file: ca.pem
      endpoints: {login: "https://l.test", api: "https://a.test/", onelake: "http://[::1]:9"}
  local:
    duckdb: {path: data/x.duckdb}
syncs:
  007:
    destination: warehouse
    frequency: 1d12h
    start: 2027-01-05T02:00
    time_zone: Europe/Berlin
    objects: [contacts, 2-12345]
    associations: ["contacts:companies"]
    events: [e_visited_page]
    properties: {contacts: [email], 2-12345: all}
    history: false
    events_since: 90d
    give_up_after: 30s
  456: {destination: local, schema: Raw, objects: deals}
`

func TestEveryKey(t *testing.T) {
	c := load(t, everyKey, "TEST_TOKEN="+token)
	require.Equal(t, "acme", c.Name)
	require.Equal(t, filepath.Join(c.Dir, "parts"), c.Spool.Path)

	hubspot, err := c.HubSpot()
	require.NoError(t, err)
	require.Equal(t, HubSpot{Token: NewSecret(token), BaseURL: "http://127.0.0.1:9", Limits: Limits{100, 50, 2.5, 0.5}}, hubspot)

	warehouse, err := c.Destination("warehouse")
	require.NoError(t, err)
	require.Equal(t, &Fabric{
		TenantID: "tenant", ClientID: "0012", ClientSecret: NewSecret("s3cret"), Server: "x.example.com:1433", Warehouse: "Sales",
		WorkspaceID: "ws", StagingLakehouse: "lake", CAFile: filepath.Join(c.Dir, "ca.pem"),
		Endpoints: Endpoints{"https://l.test", "https://a.test", "http://[::1]:9"},
	}, warehouse.Fabric)

	berlin := c.Syncs[0].Schedule.TimeZone
	require.Equal(t, "Europe/Berlin", berlin.String())
	require.Equal(t, []Sync{{
		Name: "007", Destination: "warehouse", Schema: "hubspot_data_out_007",
		Layouts: Layouts{DataOut: true}, Lookback: time.Hour, FullEvery: 24 * time.Hour,
		Objects: []string{"contacts", "2-12345"}, Associations: []Association{{"contacts", "companies"}},
		Events: []string{"e_visited_page"}, Properties: map[string][]string{"contacts": {"email"}},
		EventsSince: Since{Ago: 90 * 24 * time.Hour}, GiveUpAfter: 30 * time.Second, StaleAfter: 54 * time.Hour,
		Schedule: Schedule{Frequency: Interval, Every: 36 * time.Hour, Start: time.Date(2027, 1, 5, 2, 0, 0, 0, berlin), TimeZone: berlin},
	}, {
		Name: "456", Destination: "local", Schema: "Raw", Objects: []string{"deals"}, Properties: map[string][]string{},
		Layouts: Layouts{DataOut: true}, Lookback: time.Hour, FullEvery: 24 * time.Hour,
		History: true, GiveUpAfter: 15 * time.Minute, Schedule: Schedule{Frequency: Once, TimeZone: time.UTC},
	}}, c.Syncs)

	_, err = c.Sync("")
	require.ErrorContains(t, err, "there are 2 syncs; name one of: 007, 456")
	_, err = c.Sync("7")
	require.ErrorContains(t, err, `there is no sync named "7"`)
}

func TestNoFile(t *testing.T) {
	dir := t.TempDir()
	_, err := Load(filepath.Join(dir, FileName))
	require.ErrorIs(t, err, fs.ErrNotExist)

	t.Setenv("HUBSPOT_TOKEN", token)
	c, err := Default(dir)
	require.NoError(t, err)
	require.Equal(t, token, tokenOf(t, c))
	require.Equal(t, filepath.Join(dir, ".hubweave", "spool"), c.Spool.Path)
	s, err := c.Sync("")
	require.NoError(t, err)
	require.Equal(t, "[contacts companies deals] [contacts:companies deals:contacts deals:companies]", fmt.Sprint(s.Objects, s.Associations))
	d, err := c.Destination(s.Destination)
	require.NoError(t, err)
	require.Equal(t, filepath.Join(dir, "hubweave.duckdb"), d.DuckDB.Path)
}

func TestSpellingsOfOneSync(t *testing.T) {
	clean := head + "  crm:\n    frequency: daily\n    objects: [contacts, deals]\n    associations: [\"contacts:companies\"]\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	pairs := func(text string) string { return strings.Replace(clean, ` ["contacts:companies"]`, text, 1) }
	want := load(t, clean, "").Syncs
	for name, text := range map[string]string{
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":           utf16,
		"upper case":       strings.ToUpper(clean),
		"document markers": "---\n" + clean + "---\n",
		"no brackets":      strings.Replace(clean, "[contacts, deals]", "contacts, deals, Contacts", 1),
		"one pair":         pairs(" contacts:companies"),
		"bare pair":        pairs(" [contacts:companies]"),
		"spaced pair":      pairs(` ["contacts : companies"]`),
		"bare spaced pair": pairs(" [contacts : companies]"),
		"pair as mapping":  pairs("\n      - contacts: companies"),
		"merge":            head + "  crm:\n    frequency: daily\n    <<: {frequency: once, objects: [contacts, deals], associations: {contacts: companies}}\n",
	} {
		require.Equal(t, want, load(t, text, "").Syncs, name)
	}
}

func TestFrequencies(t *testing.T) {
	for text, want := range map[string]Schedule{
		"Monthly":       {Frequency: Monthly},
		"5m":            {Frequency: Interval, Every: 5 * time.Minute},
		"12 H":          {Frequency: Interval, Every: 12 * time.Hour},
		"2w":            {Frequency: Interval, Every: 14 * 24 * time.Hour},
		"0  2 * * MON":  {Frequency: Cron, Cron: "0 2 * * mon"},
		"0 0 29 feb * ": {Frequency: Cron, Cron: "0 0 29 feb *"},
	} {
		got, err := parseFrequency(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got, text)
	}
	for _, text := range []string{"hourly", "299s", "0d", "-6h", "6", "1d6", "99999d9999w", "9999w99999d", "61 * * * *", "0 0 30 2 *", "0 0 2 * * *"} {
		_, err := parseFrequency(text)
		require.Error(t, err, text)
	}
}

func TestVariables(t *testing.T) {
	const text = "hubspot:\n  token: ${TEST_TOKEN}\n"
	for dotenv, want := range map[string]string{
		"\ufeff# note\r\nexport TEST_TOKEN = \"abc \" # why\r\n": "abc",
		"TEST_TOKEN=a$BC~d#e":          "a$BC~d#e",
		"TEST_TOKEN='x}, syncs: ${B}'": "x}, syncs: ${B}",
	} {
		require.Equal(t, want, tokenOf(t, load(t, text, dotenv)))
	}
	require.Equal(t, "a${B}", tokenOf(t, load(t, "hubspot:\n  token: a$${B}\n", "")))

	_, err := load(t, text, "A=1\nTEST_TOKEN=\""+token).HubSpot()
	require.ErrorContains(t, err, ".env:2: the line is not a variable")
	require.NotContains(t, err.Error(), "hunter2")

	t.Setenv("TEST_TOKEN", "from-environment")
	require.Equal(t, "from-environment", tokenOf(t, load(t, text, "TEST_TOKEN=from-file")))
}

func TestMissingValueStopsOnlyItsUsers(t *testing.T) {
	c := load(t, strings.NewReplacer("tcp:X.example.com,1433", "${TEST_SERVER}", "token: ${TEST_TOKEN}", "token_file: "+token).Replace(everyKey), "")
	_, err := c.Destination("local")
	require.NoError(t, err)
	_, err = c.Destination("warehouse")
	require.ErrorContains(t, err, ":14: destinations.warehouse.fabric.server: TEST_SERVER is not set")
	_, err = c.HubSpot()
	require.ErrorContains(t, err, ":5: hubspot.token_file: cannot read the file")
	require.NotContains(t, err.Error(), "hunter2")
}

func TestSourceKeepsTheLastGoodConfiguration(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "token", "first\n")
	c, err := Load(write(t, dir, FileName, "hubspot: {token_file: token}"))
	require.NoError(t, err)
	source := NewSource(c)
	for _, step := range []struct{ file, text, token, fault string }{
		{"token", "second\r\n", "second", ""},
		{"token", "", "second", "the file is empty"},
		{FileName, "hubspot: {tokn: third}", "second", "unknown key"},
		{FileName, "hubspot: {token: third}", "third", ""},
	} {
		write(t, dir, step.file, step.text)
		require.Equal(t, step.token, tokenOf(t, source.Current()))
		if step.fault == "" {
			require.NoError(t, source.Err())
		} else {
			require.ErrorContains(t, source.Err(), step.fault)
		}
	}
}

func TestSecretHidesItself(t *testing.T) {
	c := load(t, head, "")
	secret := NewSecret(token)
	var out strings.Builder
	for _, value := range []any{secret, &secret, HubSpot{Token: secret}, c, *c} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d", "%p"} {
			fmt.Fprintf(&out, verb, value)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
	}
	require.Contains(t, out.String(), redacted)
	require.NotContains(t, out.String(), "hunter2")
	require.NotContains(t, out.String(), fmt.Sprintf("%x", "hunter2"))

	_, err := json.Marshal(HubSpot{Token: secret})
	require.ErrorContains(t, err, "a secret cannot be marshalled")
}
