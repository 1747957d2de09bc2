package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseServerAsPasted(t *testing.T) {
	for text, want := range map[string]string{
		" A-b.Example.com\u00a0\n": "a-b.example.com",
		"TCP: h.example , 1433 ":   "h.example:1433",
		"h.example,1433;":          "h.example:1433",
		"[::1]:14330":              "[::1]:14330",
		`Data Source=tcp:h.example,1433;Initial Catalog=Sales;Password="x;Server=hunter2"`:   "h.example:1433",
		"Driver={ODBC Driver 18 for SQL Server}; Server = h.example ;PWD={a}};Addr=hunter2}": "h.example",
		"jdbc:sqlserver://h.example:1433;database={Sales};password=hunter2":                  "h.example:1433",
		"jdbc:sqlserver://;serverName=h.example;portNumber=1444":                             "h.example:1444",
	} {
		got, err := ParseServer(text)
		require.NoError(t, err, text)
		require.Equal(t, want, got)
	}
}

func TestBadServerIsNotEchoed(t *testing.T) {
	for text, want := range map[string]string{
		"Server=;Pwd=hunter2":             "SQL connection string",
		"Pwd=hunter2":                     "SQL connection string",
		"h;port=hunter2":                  "65535",
		"h,70000":                         "65535",
		"x.database.fabric.microsoft.com": "SQL database in Fabric",
	} {
		path := filepath.Join(t.TempDir(), "hubweave.yaml")
		file := "destinations: {d: {fabric: {tenant_id: t, client_id: c, client_secret: s, warehouse: w, server: '" + text + "'}}}\nhubspot: {token: t}"
		require.NoError(t, os.WriteFile(path, []byte(file), 0o600))
		_, err := Load(path)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
