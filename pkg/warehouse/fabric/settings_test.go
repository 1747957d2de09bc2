package fabric

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

func TestWorkspaceOf(t *testing.T) {
	const both, workspace = "x6eps4xrq2xudenlfv6naeo3i4-gmrbcacvir3uncezvk54zxpo74", "00112233-4455-4677-8899-aabbccddeeff"
	for host, want := range map[string]string{
		both + ".datawarehouse.fabric.microsoft.com":           workspace,
		both + "-extra.z12.datawarehouse.fabric.microsoft.com": workspace,
		"sales-eu.example.com":                                 "",
		"localhost":                                            "",
	} {
		require.Equal(t, want, workspaceOf(host), host)
	}
}

func TestParseServer(t *testing.T) {
	for server, want := range map[string]string{" A-b.Example.com\n": "a-b.example.com:1433", "localhost:14330": "localhost:14330", "[::1]:1": "[::1]:1"} {
		got, err := parseServer(server)
		require.NoError(t, err)
		require.Equal(t, want, got.String())
	}
	for _, server := range []string{"", "host:port", "host:70000", "https://host", "Server=;Password=hunter2"} {
		_, err := parseServer(server)
		require.ErrorContains(t, err, "`server`", server)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestNewRefusesUnusableOptions(t *testing.T) {
	for want, edit := range map[string]func(*Options){
		"`warehouse`":     func(o *Options) { o.Warehouse = "" },
		"`endpoints.api`": func(o *Options) { o.Endpoints.API = "http://localhost" },
		"`load`":          func(o *Options) { o.Load = "fast" },
		"cannot read":     func(o *Options) { o.CAFile = "absent.pem" },
		"no certificate":  func(o *Options) { o.CAFile = "settings_test.go" },
	} {
		o := Options{TenantID: "t", ClientID: "c", ClientSecret: func() (string, error) { return "s", nil }, Server: "localhost", Warehouse: "w"}
		edit(&o)
		_, err := New(o)
		require.ErrorContains(t, err, want)
		require.True(t, warehouse.Permanent(err))
	}
}
