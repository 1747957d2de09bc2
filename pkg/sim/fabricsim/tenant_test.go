package fabricsim_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake/file"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azdatalake/filesystem"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
)

const (
	sqlScope     = "https://database.windows.net/.default"
	storageScope = "https://storage.azure.com/.default"
	apiScope     = "https://api.fabric.microsoft.com/.default"
)

type switches = fabricsim.Switches

// tenant is an emulator, and the real client libraries pointed at it.
type tenant struct {
	*fabricsim.Server
	t          *testing.T
	client     *http.Client
	credential azcore.TokenCredential
}

func start(t *testing.T, opts fabricsim.Options) *tenant {
	t.Helper()
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	server, err := fabricsim.Start(opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	ca, err := os.ReadFile(server.CAFile)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(ca))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return (&tenant{Server: server, t: t, client: client}).as(server.TenantID, server.Principal)
}

func startWith(t *testing.T, sw switches) *tenant {
	t.Helper()
	return start(t, fabricsim.Options{Switches: sw})
}

// use replaces all the switches.
func (f *tenant) use(sw switches) { f.Set(func(s *switches) { *s = sw }) }

// as returns clients with a new credential, which has no tokens cached.
func (f *tenant) as(tenantID string, p fabricsim.Principal) *tenant {
	options := f.options()
	options.Cloud = cloud.Configuration{ActiveDirectoryAuthorityHost: f.Endpoints.Login}
	credential, err := azidentity.NewClientSecretCredential(tenantID, p.ClientID, p.ClientSecret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	require.NoError(f.t, err)
	return &tenant{f.Server, f.t, f.client, credential}
}

func (f *tenant) options() azcore.ClientOptions {
	return azcore.ClientOptions{Transport: f.client, Retry: policy.RetryOptions{MaxRetries: -1}}
}

func (f *tenant) token(scope string) (azcore.AccessToken, error) {
	return f.credential.GetToken(f.t.Context(), policy.TokenRequestOptions{Scopes: []string{scope}})
}

// answer has the fields of every REST reply that the tests look at.
type answer struct {
	status int
	header http.Header

	ID, DisplayName, Status, ErrorCode string
	ConnectionString                   string
	ContinuationToken, ContinuationURI string
	Properties                         struct{ ConnectionString, CollationType string }
	Value                              []answer
}

func (f *tenant) try(scope, method, target, body string) (answer, error) {
	token, err := f.token(scope)
	require.NoError(f.t, err)
	request, err := http.NewRequestWithContext(f.t.Context(), method, target, strings.NewReader(body))
	require.NoError(f.t, err)
	request.Header.Set("Authorization", "Bearer "+token.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := f.client.Do(request)
	if err != nil {
		return answer{}, err
	}
	data, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	require.NoError(f.t, response.Body.Close())
	a := answer{status: response.StatusCode, header: response.Header}
	if len(data) > 0 {
		require.NoError(f.t, json.Unmarshal(data, &a))
	}
	return a, nil
}

func (f *tenant) call(scope, method, target, body string) answer {
	a, err := f.try(scope, method, target, body)
	require.NoError(f.t, err)
	return a
}

func (f *tenant) get(path string) answer {
	return f.call(apiScope, http.MethodGet, f.Endpoints.API+"/v1"+path, "")
}

func (f *tenant) createLakehouse(name string) answer {
	return f.call(apiScope, http.MethodPost, f.Endpoints.API+"/v1/workspaces/"+f.WorkspaceID+"/lakehouses", `{"displayName":"`+name+`"}`)
}

// files returns the Files folder of the first Lakehouse, from the workspace down.
func (f *tenant) files() string {
	return f.get("/workspaces/" + f.WorkspaceID + "/lakehouses").Value[0].ID + "/Files"
}

func (f *tenant) lakeURL(path string) string {
	return f.Endpoints.OneLake + "/" + f.WorkspaceID + "/" + path
}

func (f *tenant) fileSystem() *filesystem.Client {
	client, err := filesystem.NewClient(f.Endpoints.OneLake+"/"+f.WorkspaceID, f.credential, &filesystem.ClientOptions{ClientOptions: f.options()})
	require.NoError(f.t, err)
	return client
}

func (f *tenant) create(path string) *file.Client {
	client, err := file.NewClient(f.lakeURL(path), f.credential, &file.ClientOptions{ClientOptions: f.options()})
	require.NoError(f.t, err)
	_, err = client.Create(f.t.Context(), nil)
	require.NoError(f.t, err)
	return client
}

func (f *tenant) config(database string) msdsn.Config {
	query := url.Values{"database": {database}, "encrypt": {"true"}, "certificate": {f.CAFile}}
	config, err := msdsn.Parse((&url.URL{Scheme: "sqlserver", Host: f.Addr, RawQuery: query.Encode()}).String())
	require.NoError(f.t, err)
	return config
}

func (f *tenant) openWith(config msdsn.Config, scope string) *sql.DB {
	connector, err := mssql.NewActiveDirectoryTokenConnector(config, mssql.FedAuthADALWorkflowPassword,
		func(context.Context, string, string) (string, error) {
			token, err := f.token(scope)
			return token.Token, err
		})
	require.NoError(f.t, err)
	return f.pool(connector)
}

func (f *tenant) pool(connector *mssql.Connector) *sql.DB {
	db := sql.OpenDB(connector)
	f.t.Cleanup(func() { _ = db.Close() }) // fails if the server has hung up first
	return db
}

func (f *tenant) open() *sql.DB { return f.openWith(f.config(f.Warehouse), sqlScope) }

// admin runs a batch without the wire.
func (f *tenant) admin(batch string) [][]any {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	defer cancel()
	rows, err := f.Query(ctx, batch)
	require.NoError(f.t, err)
	return rows
}

func (f *tenant) count(table string) int64 {
	f.t.Helper()
	return f.admin("SELECT COUNT_BIG(*) FROM " + table)[0][0].(int64)
}

func requireNumber(t *testing.T, number int32, err error) (message string) {
	t.Helper()
	var failure mssql.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, number, failure.Number, failure.Message)
	return failure.Message
}

// errorOf drops the result of a call whose error alone matters.
func errorOf[T any](_ T, err error) error { return err }
