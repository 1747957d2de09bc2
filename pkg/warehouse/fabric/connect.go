package fabric

import (
	"context"
	"crypto/x509"
	"database/sql"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

// connectionLifetime retires a connection well before its token expires.
const connectionLifetime = 5 * time.Minute

type address struct{ host, port string }

func (a address) String() string { return net.JoinHostPort(a.host, a.port) }

var hostName = regexp.MustCompile(`^[a-z0-9._-]+$`)

// parseServer never quotes the setting, which may be a pasted connection
// string with a password in it.
func parseServer(server string) (address, error) {
	server = strings.ToLower(strings.TrimSpace(server))
	host, port, err := net.SplitHostPort(server)
	if err != nil {
		host, port = server, "1433"
	}
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 || !hostName.MatchString(host) && net.ParseIP(host) == nil {
		return address{}, warehouse.Refuse("`server` must be a host name such as xxxx.datawarehouse.fabric.microsoft.com, " +
			"with :port at most; copy the SQL connection string from the warehouse's settings")
	}
	return address{host, port}, nil
}

func openDB(server address, name string, roots *x509.CertPool, credential azcore.TokenCredential) (*sql.DB, error) {
	// Without encrypt the driver trusts any certificate. A connection timeout
	// would limit every read, and so cut off a long COPY INTO.
	settings := url.Values{"database": {name}, "encrypt": {"true"}, "dial timeout": {"30"}, "app name": {"hubweave"}}
	config, err := msdsn.Parse((&url.URL{Scheme: "sqlserver", Host: server.String(), RawQuery: settings.Encode()}).String())
	if err != nil {
		return nil, warehouse.Refuse("check `server` and `warehouse`: %v", err)
	}
	config.TLSConfig.RootCAs = roots
	// The server's own idea of authority and audience is ignored: a token for
	// anything but SQL must never go to it.
	connector, err := mssql.NewActiveDirectoryTokenConnector(config, mssql.FedAuthADALWorkflowPassword,
		func(ctx context.Context, _, _ string) (string, error) {
			token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{sqlScope}})
			return token.Token, err
		})
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetConnMaxLifetime(connectionLifetime)
	db.SetMaxIdleConns(16) // a login takes two hops, each with a TLS handshake
	return db, nil
}
