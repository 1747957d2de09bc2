package fabric

import (
	"cmp"
	"context"
	"crypto/x509"
	"database/sql"
	"net"
	"net/url"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// connectionLifetime retires a connection well before its token expires.
const connectionLifetime = 5 * time.Minute

// idleConnections are kept because a login takes two hops, each with a TLS handshake.
const idleConnections = 16

type address struct{ host, port string }

func (a address) String() string { return net.JoinHostPort(a.host, a.port) }

func parseServer(text string) (address, error) {
	server, err := config.ParseServer(text)
	if err != nil {
		return address{}, warehouse.Refuse("`server` is not valid: %v", err)
	}
	u := url.URL{Host: server}
	return address{u.Hostname(), cmp.Or(u.Port(), "1433")}, nil
}

func openDB(server address, name string, roots *x509.CertPool, credential azcore.TokenCredential) (*sql.DB, error) {
	// Without encrypt the driver trusts any certificate. A connection timeout
	// would limit every read, and so cut off a long COPY INTO.
	settings := url.Values{"database": {name}, "encrypt": {"true"}, "dial timeout": {"30"}, "app name": {"hubweave"}}
	dsn, err := msdsn.Parse((&url.URL{Scheme: "sqlserver", Host: server.String(), RawQuery: settings.Encode()}).String())
	if err != nil {
		return nil, warehouse.Refuse("check `server` and `warehouse`: %v", err)
	}
	dsn.TLSConfig.RootCAs = roots
	// The server's own idea of authority and audience is ignored: a token for
	// anything but SQL must never go to it.
	connector, err := mssql.NewActiveDirectoryTokenConnector(dsn, mssql.FedAuthADALWorkflowPassword,
		func(ctx context.Context, _, _ string) (string, error) {
			token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{sqlScope}})
			return token.Token, err
		})
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetConnMaxLifetime(connectionLifetime)
	db.SetMaxIdleConns(idleConnections)
	return db, nil
}

// closeIdle empties the pool. What broke one connection has likely broken the
// others, and finding out one by one would use up the retries.
func (e *Engine) closeIdle() {
	e.db.SetMaxIdleConns(0)
	e.db.SetMaxIdleConns(idleConnections)
}
