package fabricsim_test

import (
	"context"
	"crypto/tls"
	"io"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
)

func TestLoginHops(t *testing.T) {
	f := start(t, fabricsim.Options{Warehouse: "Sales & Größe"})
	certificates := func() (names []string) {
		config := f.config(f.Warehouse)
		config.TLSConfig.VerifyConnection = func(state tls.ConnectionState) error {
			names = append(names, state.PeerCertificates[0].Subject.CommonName)
			return nil
		}
		require.NoError(t, f.openWith(config, sqlScope).PingContext(t.Context()))
		return names
	}
	require.Equal(t, []string{"localhost", "127.0.0.1"}, certificates())
	f.use(switches{NoRedirect: true})
	require.Equal(t, []string{"localhost"}, certificates())

	for _, sw := range []switches{{UntrustedGateway: true}, {UntrustedBackend: true}} {
		f.use(sw)
		require.ErrorContains(t, f.open().PingContext(t.Context()), "unknown authority")
	}
	f.use(switches{})
	pinned := f.config(f.Warehouse)
	pinned.HostInCertificateProvided = true
	require.ErrorContains(t, f.openWith(pinned, sqlScope).PingContext(t.Context()), "TLS Handshake failed")
}

func TestLoginWithAReadyToken(t *testing.T) {
	f := startWith(t, switches{})
	connector, err := mssql.NewSecurityTokenConnector(f.config(f.Warehouse), func(context.Context) (string, error) {
		token, err := f.token(sqlScope)
		return token.Token, err
	})
	require.NoError(t, err)
	require.NoError(t, f.pool(connector).PingContext(t.Context()))
}

func TestIncompleteLoginsAreDropped(t *testing.T) {
	f := startWith(t, switches{})
	for name, change := range map[string]func(*msdsn.Config){
		"no TRACEID":   func(c *msdsn.Config) { c.NoTraceID = true },
		"no TLS":       func(c *msdsn.Config) { c.Encryption = msdsn.EncryptionDisabled },
		"another name": func(c *msdsn.Config) { c.Host = "127.0.0.1" },
	} {
		config := f.config(f.Warehouse)
		change(&config)
		require.ErrorIs(t, f.openWith(config, sqlScope).PingContext(t.Context()), io.EOF, name)
	}
	withoutFedAuth := mssql.NewConnectorConfig(f.config(f.Warehouse))
	require.ErrorIs(t, f.pool(withoutFedAuth).PingContext(t.Context()), io.EOF)
}

func TestLoginRefusals(t *testing.T) {
	f := startWith(t, switches{})
	requireNumber(t, 18456, f.openWith(f.config(f.Warehouse), apiScope).PingContext(t.Context()))
	unknown := requireNumber(t, 18456, f.openWith(f.config("Other"), sqlScope).PingContext(t.Context()))
	require.Contains(t, unknown, "database was not found")
}

func TestSwitchesReachNewAndOpenConnections(t *testing.T) {
	f := startWith(t, switches{})
	for _, c := range []struct {
		switches    switches
		login, open int32
	}{
		{switches{ClockOffset: 2 * time.Hour}, 18456, 18456},
		{switches{Role: fabricsim.NoRole}, 18456, 18456},
		{switches{Paused: true}, 24800, 24802},
		{switches{Throttled: true}, 24801, 24801},
	} {
		f.use(switches{})
		db := f.open()
		require.NoError(t, db.PingContext(t.Context()))
		f.use(c.switches)
		requireNumber(t, c.open, errorOf(db.ExecContext(t.Context(), "SELECT 1")))
		requireNumber(t, c.login, f.open().PingContext(t.Context()))
	}
}

func TestReadOnlyAccess(t *testing.T) {
	f := startWith(t, switches{Role: fabricsim.Viewer})
	f.admin("CREATE TABLE dbo.T (A int)")
	ctx, db := t.Context(), f.open()
	require.NoError(t, errorOf(db.ExecContext(ctx, "SELECT 'drop' AS [insert] FROM dbo.T")))
	requireNumber(t, 229, errorOf(db.ExecContext(ctx, "INSERT INTO dbo.T VALUES (1)")))
	requireNumber(t, 262, errorOf(db.ExecContext(ctx, "CREATE SCHEMA s")))

	f.use(switches{})
	lakehouse := f.openWith(f.config(f.Lakehouse), sqlScope)
	require.NoError(t, lakehouse.PingContext(ctx))
	require.ErrorAs(t, errorOf(lakehouse.ExecContext(ctx, "CREATE TABLE dbo.U (A int)")), new(mssql.Error))
}
