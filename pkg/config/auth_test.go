package config

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSignInSettings(t *testing.T) {
	for _, name := range []string{"AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_FEDERATED_TOKEN_FILE", "UNSET"} {
		t.Setenv(name, "")
	}
	dir := t.TempDir()
	write(t, dir, "password", "hunter2\n")
	file := func(settings string) string {
		return write(t, dir, FileName, "hubspot: {token: t}\ndestinations: {d: {fabric: {server: s, warehouse: w, "+settings+"}}}")
	}
	read := func(settings string) (*Fabric, error) {
		c, err := Load(file(settings))
		if err != nil {
			return nil, err
		}
		d, err := c.Destination("d")
		return d.Fabric, err
	}
	const app, certificate = "tenant_id: t, client_id: c, ", "tenant_id: t, client_id: c, auth: certificate, certificate_file: a.pfx"

	for settings, want := range map[string]string{
		"auth: default":                 "use one of secret, certificate, workload_identity, managed_identity",
		app + "certificate_file: a.pem": "set auth: certificate, or remove the key",
		app + "client_secret: s, certificate_password: hunter2":    "certificate_password: the key does not go with auth: secret",
		app + "token_file: token":                                  "set auth: workload_identity",
		certificate + ", client_secret: hunter2":                   "set auth: secret",
		app + "auth: certificate":                                  "certificate_file: a value is required",
		"auth: certificate, certificate_file: a.pem, client_id: c": "tenant_id: a value is required",
		certificate + ", certificate_password: '${UNSET}'":         "UNSET is not set",
		app + "auth: workload_identity":                            "token_file: a value is required, as AZURE_FEDERATED_TOKEN_FILE is not set",
		"auth: managed_identity, tenant_id: t":                     "tenant_id: a managed identity signs in to its own tenant",
		"auth: managed_identity, client_secret_file: password":     "set auth: secret",
		"auth: managed_identity, client_id: '${UNSET}'":            "UNSET is not set",
		app + "auth: '${UNSET}', certificate_password: hunter2":    "UNSET is not set",
	} {
		_, err := read(settings)
		require.ErrorContains(t, err, want, settings)
		require.NotContains(t, err.Error(), "hunter2")
	}
	_, err := Load(file("auth: workload_identity"))
	require.NoError(t, err, "commands that need no destination work outside the cluster")

	t.Setenv("AZURE_TENANT_ID", "pod-t")
	t.Setenv("AZURE_CLIENT_ID", "pod-c")
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", filepath.Join(dir, "pod"))
	pfx := filepath.Join(dir, "a.pfx")
	for settings, want := range map[string]Fabric{
		app + "auth: secret, client_secret: s": {TenantID: "t", ClientID: "c", ClientSecret: NewSecret("s")},
		certificate:                            {Auth: AuthCertificate, TenantID: "t", ClientID: "c", CertificateFile: pfx},
		certificate + ", certificate_password_file: password": {Auth: AuthCertificate, TenantID: "t", ClientID: "c",
			CertificateFile: pfx, CertificatePassword: NewSecret("hunter2")},
		"auth: workload_identity":                        {Auth: AuthWorkloadIdentity, TenantID: "pod-t", ClientID: "pod-c", TokenFile: filepath.Join(dir, "pod")},
		app + "auth: workload_identity, token_file: own": {Auth: AuthWorkloadIdentity, TenantID: "t", ClientID: "c", TokenFile: filepath.Join(dir, "own")},
		"auth: Managed_Identity":                         {Auth: AuthManagedIdentity},
		"auth: managed_identity, client_id: c":           {Auth: AuthManagedIdentity, ClientID: "c"},
	} {
		got, err := read(settings)
		require.NoError(t, err, settings)
		want.Server, want.Warehouse = "s", "w"
		require.Equal(t, &want, got, settings)
	}
}
