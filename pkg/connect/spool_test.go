package connect

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/spool"
)

func TestTheSpoolSignsInAsADestination(t *testing.T) {
	dir := t.TempDir()
	f, err := fabricsim.Start(fabricsim.Options{Dir: dir})
	require.NoError(t, err)
	defer f.Close()
	asked := make(chan *http.Request, 1)
	storage := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r
		fmt.Fprint(w, `{"format":1,"body":7}`)
	}))
	defer storage.Close()
	roots, err := os.ReadFile(f.CAFile)
	require.NoError(t, err)
	roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: storage.Certificate().Raw})...)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "roots.pem"), roots, 0o600))
	file := filepath.Join(dir, config.FileName)
	require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, `spool: {azure: {url: "%s/acme/box", sign_in_as: w}}
destinations: {w: {fabric: {tenant_id: %s, client_id: %s, client_secret: %q, server: %q, warehouse: Sales, ca_file: roots.pem, endpoints: {login: %q, api: %q, onelake: %q}}}}`,
		storage.URL, f.TenantID, f.ClientID, f.ClientSecret, f.Addr, f.Endpoints.Login, f.Endpoints.API, f.Endpoints.OneLake), 0o600))
	settings, err := config.Load(file)
	require.NoError(t, err)
	pool := NewPool(settings, Options{})
	defer pool.Close()

	got, err := spool.Get[int](pool.Spool().State(), "x")
	require.NoError(t, err)
	require.Equal(t, 7, got)
	request := <-asked
	require.Equal(t, "/acme/box/state/x", request.URL.Path)
	require.Regexp(t, `^Bearer \S+`, request.Header.Get("Authorization"))
}
