// Package fabric is the warehouse engine for a Microsoft Fabric Warehouse. It
// signs in as a service principal or a managed identity, uploads Parquet files
// to a staging Lakehouse in OneLake, and loads them with COPY INTO. Where a
// tenant refuses that, it sends the rows over the SQL connection.
package fabric

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// The defaults of Options.
const (
	DefaultLakehouse = "hubweave_staging"
	defaultLogin     = "https://login.microsoftonline.com"
	defaultAPI       = "https://api.fabric.microsoft.com"
	defaultOneLake   = "https://onelake.dfs.fabric.microsoft.com"
)

// dialTimeout is short because a firewall may drop packets in silence.
const dialTimeout = 10 * time.Second

// Options configure an Engine. Server, Warehouse and the settings of Auth are required.
type Options struct {
	Auth config.Auth
	// A managed identity has no TenantID, and a ClientID only if it is user-assigned.
	TenantID string
	ClientID string
	// Whichever of these three goes with Auth is read whenever a token is needed, so it can rotate.
	ClientSecret func() (string, error)
	Certificate  func() (file, password string)
	TokenFile    string

	// Server is the SQL endpoint, as host or host:port.
	Server    string
	Warehouse string

	// WorkspaceID saves finding the workspace from Server.
	WorkspaceID string
	// StagingLakehouse is where files wait to be loaded. It is created if need
	// be. Empty means DefaultLakehouse.
	StagingLakehouse string
	// Load is the one load path to use. Empty or "auto" means the first that works.
	Load string
	// Pause is the wait before a first retry, of which every later one is a
	// multiple. Zero means warehouse.DefaultPause.
	Pause time.Duration
	// CAFile holds PEM certificates to trust besides the system's.
	CAFile    string
	Endpoints Endpoints
	// Logger is told of refused load paths, unusable credential files and uploads that could not be removed. Nil means slog.Default.
	Logger *slog.Logger
}

// Endpoints are https base URLs. Empty means the public cloud's.
type Endpoints struct {
	Login   string
	API     string // with or without /v1
	OneLake string
}

// Engine implements warehouse.Engine.
type Engine struct {
	dialect
	db        *sql.DB
	transport *http.Transport
	principal *principal
	locator   *locator
	paths     []string // the load paths to try, in order
	runs      runs
	pause     time.Duration
	lake      *oneLake
	logger    *slog.Logger

	server, name string // for messages
}

// New checks the options and returns an engine. It connects to nothing yet.
func New(o Options) (*Engine, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	server, err := parseServer(o.Server)
	if err != nil {
		return nil, err
	}
	paths, err := pathsFor(o.Load)
	if err != nil {
		return nil, err
	}
	roots, err := trustedRoots(o.CAFile)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 30 * time.Second,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
	}
	client := azcore.ClientOptions{
		Transport: &http.Client{Transport: transport},
		Retry:     policy.RetryOptions{MaxRetries: 5, RetryDelay: o.Pause, TryTimeout: 5 * time.Minute, ShouldRetry: worthRetrying},
	}
	method, err := newMethod(o, client)
	if err != nil {
		return nil, err
	}
	principal := &principal{method: method, logger: o.Logger}
	db, err := openDB(server, o.Warehouse, roots, principal)
	if err != nil {
		return nil, err
	}
	return &Engine{
		db: db, transport: transport, logger: o.Logger, server: server.String(), name: o.Warehouse,
		principal: principal, paths: paths, pause: o.Pause,
		locator: newLocator(newAPI(o.Endpoints.API, principal, client), server.host, o),
		lake:    &oneLake{endpoint: o.Endpoints.OneLake, credential: principal, client: client},
	}, nil
}

// SignIn lets another client of Azure sign in as the engine does.
func (e *Engine) SignIn() (azcore.TokenCredential, azcore.ClientOptions) {
	return e.principal, azcore.ClientOptions{Transport: &http.Client{Transport: e.transport}}
}

func (o Options) withDefaults() (Options, error) {
	if o.Server == "" || o.Warehouse == "" {
		return o, warehouse.Refuse("a Fabric destination needs `server` and `warehouse`")
	}
	o.StagingLakehouse = cmp.Or(o.StagingLakehouse, DefaultLakehouse)
	o.Pause = cmp.Or(o.Pause, warehouse.DefaultPause)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	o.Endpoints = Endpoints{
		Login:   strings.TrimRight(cmp.Or(o.Endpoints.Login, defaultLogin), "/"),
		API:     strings.TrimSuffix(strings.TrimRight(cmp.Or(o.Endpoints.API, defaultAPI), "/"), "/v1"),
		OneLake: strings.TrimRight(cmp.Or(o.Endpoints.OneLake, defaultOneLake), "/"),
	}
	for name, endpoint := range map[string]string{"login": o.Endpoints.Login, "api": o.Endpoints.API, "onelake": o.Endpoints.OneLake} {
		if u, err := url.Parse(endpoint); err != nil || u.Scheme != "https" || u.Host == "" {
			return o, warehouse.Refuse("`endpoints.%s` must be an https:// address, because credentials are sent to it", name)
		}
	}
	return o, nil
}

// trustedRoots returns nil, which stands for the system's, if there is no file.
func trustedRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, warehouse.Refuse("cannot read `ca_file`: %v", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("read the system's certificates: %w", err)
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, warehouse.Refuse("`ca_file` %s holds no certificate in PEM form", caFile)
	}
	return roots, nil
}

// Open returns the pool of connections.
func (e *Engine) Open(context.Context, warehouse.Access) (*sql.DB, func() error, error) {
	return e.db, func() error { return nil }, nil
}

// Close closes every connection.
func (e *Engine) Close() error {
	e.transport.CloseIdleConnections()
	return e.db.Close()
}
