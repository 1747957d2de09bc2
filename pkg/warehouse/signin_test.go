package warehouse_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/sim/programs"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/fabric"
)

// signIn is an emulator, and options that sign in to it with what is in file.
type signIn struct {
	t              *testing.T
	sim            *fabricsim.Server
	options        fabric.Options
	file, password string
}

// newSignIn points managed identity at the emulator whatever the method, so
// that no test can ask a real host. Its tests therefore cannot be parallel.
func newSignIn(t *testing.T, auth config.Auth) *signIn {
	s := &signIn{t: t, file: filepath.Join(t.TempDir(), "proof")}
	s.sim, s.options = startFabric(t, fabricsim.Options{})
	t.Setenv("IDENTITY_ENDPOINT", s.sim.Identity.Endpoint)
	t.Setenv("IDENTITY_HEADER", s.sim.Identity.Header)
	t.Setenv("IDENTITY_SERVER_THUMBPRINT", "")
	// The right secret stays in the options, to show that nothing falls back on it.
	s.options.Auth, s.options.Load, s.options.Pause = auth, fabric.PathCopyInto, time.Millisecond
	s.options.TokenFile, s.options.Certificate = s.file, func() (string, string) { return s.file, s.password }
	if auth == config.AuthManagedIdentity {
		s.options.TenantID, s.options.ClientID = "", ""
	}
	return s
}

func (s *signIn) write(content string) {
	require.NoError(s.t, os.WriteFile(s.file, []byte(content), 0o600))
}

func (s *signIn) certificate(lifetime time.Duration) string {
	content, err := s.sim.AddCertificate(s.sim.ClientID, lifetime)
	require.NoError(s.t, err)
	return string(content)
}

func (s *signIn) token(lifetime time.Duration) string {
	return s.sim.AddFederatedToken(s.sim.ClientID, lifetime) + "\n"
}

// openssl writes a new certificate, good for four minutes, as an openssl command converts it.
func (s *signIn) openssl(arguments string) {
	source := filepath.Join(s.t.TempDir(), "source.pem")
	require.NoError(s.t, os.WriteFile(source, []byte(s.certificate(4*time.Minute)), 0o600))
	out, err := exec.Command(programs.Find(s.t, "openssl"), append(strings.Fields(arguments), "-in", source, "-out", s.file)...).CombinedOutput()
	require.NoError(s.t, err, "%s", out)
}

const tripleDES = "pkcs12 -export -keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1 -passout pass:"

func TestSignInLoadsRowsByEachMethod(t *testing.T) {
	for name, c := range map[string]struct {
		auth    config.Auth
		prepare func(*signIn)
	}{
		"PEM":               {config.AuthCertificate, func(s *signIn) { s.write(s.certificate(time.Hour)) }},
		"PKCS#12":           {config.AuthCertificate, func(s *signIn) { s.openssl(tripleDES + "hunter2"); s.password = "hunter2" }},
		"PKCS#12, open":     {config.AuthCertificate, func(s *signIn) { s.openssl(tripleDES) }},
		"workload identity": {config.AuthWorkloadIdentity, func(s *signIn) { s.write(s.token(time.Hour)) }},
		"system-assigned":   {config.AuthManagedIdentity, func(*signIn) {}},
		"user-assigned": {config.AuthManagedIdentity, func(s *signIn) {
			s.options.ClientID = s.sim.Identity.UserAssigned
			s.sim.Set(func(sw *fabricsim.Switches) { sw.NoSystemIdentity = true })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSignIn(t, c.auth)
			s.sim.Set(func(sw *fabricsim.Switches) { sw.SecretExpired = true })
			c.prepare(s)
			f := onFabric(t, s.options)
			f.replace(run("1"), f.target("T", 0), "a")
			require.Equal(t, []string{"a"}, f.values("T"))
		})
	}
}

func TestSignInFollowsARotatedFile(t *testing.T) {
	for auth, issue := range map[config.Auth]func(*signIn, time.Duration) string{
		config.AuthCertificate: (*signIn).certificate, config.AuthWorkloadIdentity: (*signIn).token,
	} {
		t.Run(auth.String(), func(t *testing.T) {
			s := newSignIn(t, auth)
			var log bytes.Buffer
			s.options.Logger = slog.New(slog.NewTextHandler(&log, nil))
			f := onFabric(t, s.options)
			s.write(issue(s, -time.Minute))
			_, err := f.Inspect(f.ctx, run("1"), f.schema)
			require.ErrorContains(t, err, "has expired")

			s.write("") // the file is the cause to name, not the old proof
			_, err = f.Inspect(f.ctx, run("1"), f.schema)
			require.ErrorContains(t, err, "_file` ")
			require.NotContains(t, err.Error(), "has expired")

			s.write(issue(s, time.Hour))
			f.replace(run("1"), f.target("T", 0), "old")

			log.Reset()
			s.write("") // as while it is rewritten
			f.replace(run("2"), f.target("T", 1), "new")
			require.Equal(t, []string{"new"}, f.values("T"))
			require.Equal(t, 1, strings.Count(log.String(), "last usable credential"))
		})
	}
}

func TestSignInReplacesARefusedManagedIdentityToken(t *testing.T) {
	s := newSignIn(t, config.AuthManagedIdentity)
	f := onFabric(t, s.options)
	f.replace(run("1"), f.target("T", 0), "old")
	s.sim.Set(func(sw *fabricsim.Switches) { sw.ClockOffset = 2 * time.Hour })
	f.replace(run("2"), f.target("T", 1), "new")
	require.Equal(t, []string{"new"}, f.values("T"))
}

func TestSignInNamesTheFix(t *testing.T) {
	const certificate, workload, managed = config.AuthCertificate, config.AuthWorkloadIdentity, config.AuthManagedIdentity
	halves := func(s *signIn) (public, private string) {
		block, rest := pem.Decode([]byte(s.certificate(time.Hour)))
		return string(pem.EncodeToMemory(block)), string(rest)
	}
	for name, c := range map[string]struct {
		auth    config.Auth
		prepare func(*signIn)
		want    string
		passes  bool
	}{
		"key as path": {auth: certificate, prepare: func(s *signIn) { s.file = "hunter2" }, want: "cannot read `certificate_file`"},
		"a folder":    {auth: certificate, prepare: func(s *signIn) { s.file = s.t.TempDir() }, want: "cannot read `certificate_file`"},
		"other text":  {auth: certificate, prepare: func(s *signIn) { s.write("hunter2") }, want: "as PEM or PKCS#12"},
		"no key":      {auth: certificate, prepare: func(s *signIn) { public, _ := halves(s); s.write(public) }, want: "its RSA private key"},
		"another key": {auth: certificate, want: "`certificate_file`: key doesn't match", prepare: func(s *signIn) {
			public, _ := halves(s)
			_, private := halves(s)
			s.write(public + private)
		}},
		"encrypted PEM": {auth: certificate, prepare: func(s *signIn) { s.openssl("pkey -aes256 -passout pass:hunter2") }, want: "decrypt it"},
		"PEM password": {auth: certificate, want: "remove `certificate_password`",
			prepare: func(s *signIn) { s.write(s.certificate(time.Hour)); s.password = "hunter2" }},
		"wrong password": {auth: certificate, want: "`certificate_password` is missing or wrong",
			prepare: func(s *signIn) { s.openssl(tripleDES + "other"); s.password = "hunter2" }},
		"AES": {auth: certificate, want: "convert it to PEM", prepare: func(s *signIn) {
			s.openssl("pkcs12 -export -keypbe AES-256-CBC -certpbe AES-256-CBC -macalg sha256 -passout pass:hunter2")
			s.password = "hunter2"
		}},
		"unregistered": {auth: certificate, want: "`certificate_file` has expired or is not registered",
			prepare: func(s *signIn) { s.write(s.certificate(time.Hour)); s.options.ClientID = s.sim.AddPrincipal().ClientID }},
		"slow clock": {auth: certificate, want: "this machine's clock", prepare: func(s *signIn) {
			s.write(s.certificate(2 * time.Hour))
			s.sim.Set(func(sw *fabricsim.Switches) { sw.ClockOffset = time.Hour })
		}},
		"no token file": {auth: workload, prepare: func(*signIn) {}, want: "cannot read `token_file`"},
		"not a token":   {auth: workload, prepare: func(s *signIn) { s.write("hunter2") }, want: "`token_file` holds no token"},
		"mangled token": {auth: workload, prepare: func(s *signIn) { s.write("hunter2.a.b") }, want: "`client_id` and `token_file`"},
		"another's token": {auth: workload, want: "no federated credential",
			prepare: func(s *signIn) { s.write(s.token(time.Hour)); s.options.ClientID = s.sim.AddPrincipal().ClientID }},
		"no identity": {auth: managed, want: "turn on this resource's system-assigned identity",
			prepare: func(s *signIn) { s.sim.Set(func(sw *fabricsim.Switches) { sw.NoSystemIdentity = true }) }},
		"unassigned": {auth: managed, prepare: func(s *signIn) { s.options.ClientID = "hunter2" }, want: "check that `client_id`"},
		"endpoint hangs up": {auth: managed, want: "no managed identity endpoint answers", passes: true, prepare: func(s *signIn) {
			stub := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
			s.t.Cleanup(stub.Close)
			s.t.Setenv("IDENTITY_ENDPOINT", stub.URL)
			s.options.ClientID = "hunter2"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSignIn(t, c.auth)
			c.prepare(s)
			f := onFabric(t, s.options)
			_, err := f.Inspect(f.ctx, run("1"), f.schema)
			require.ErrorContains(t, err, c.want)
			require.Equal(t, !c.passes, warehouse.Permanent(err), "%v", err)
			for _, absent := range []string{"hunter2", "client_secret", "eyJ", "MII", s.sim.Identity.Header} {
				require.NotContains(t, err.Error(), absent)
			}
		})
	}
}

func TestSignInFromTheConfiguration(t *testing.T) {
	s := newSignIn(t, config.AuthSecret)
	path := filepath.Join(filepath.Dir(s.file), config.FileName)
	configure := func(settings string) {
		e := s.sim.Endpoints
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil,
			"hubspot: {token: t}\ndestinations: {d: {fabric: {%s, server: %q, warehouse: %q, ca_file: %q, endpoints: {login: %q, api: %q, onelake: %q}}}}",
			settings, s.sim.Addr, s.sim.Warehouse, s.sim.CAFile, e.Login, e.API, e.OneLake), 0o600))
	}
	configure("auth: managed_identity")
	settings, err := config.Load(path)
	require.NoError(t, err)
	pool := connect.NewPool(settings, connect.Options{})
	t.Cleanup(func() { require.NoError(t, pool.Close()) })
	check := func() *warehouse.Warehouse {
		w, err := pool.Warehouse("d")
		require.NoError(t, err)
		require.NoError(t, pool.ConfigError())
		found := map[string]string{}
		w.Check(t.Context(), func(step, what string, err error) {
			require.NoError(t, err, step)
			found[step] = what
		})
		require.Equal(t, "by "+fabric.PathCopyInto, found["load"])
		return w
	}
	check()

	s.write(s.token(time.Hour))
	t.Setenv("AZURE_TENANT_ID", s.sim.TenantID)
	t.Setenv("AZURE_CLIENT_ID", s.sim.ClientID)
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", s.file)
	configure("auth: workload_identity")
	check()

	s.sim.Set(func(sw *fabricsim.Switches) { sw.TokenLifetime = time.Minute })
	withPassword := func(password string) *warehouse.Warehouse {
		s.openssl(tripleDES + password)
		configure(fmt.Sprintf("auth: certificate, tenant_id: %s, client_id: %s, certificate_file: proof, certificate_password: %s",
			s.sim.TenantID, s.sim.ClientID, password))
		return check()
	}
	first := withPassword("old")
	// The old certificate is now out of date, and so are the tokens that it got.
	s.sim.Set(func(sw *fabricsim.Switches) { sw.ClockOffset = 5 * time.Minute })
	require.Same(t, first, withPassword("new"), "a new password keeps the connections")
}
