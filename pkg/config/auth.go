package config

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Auth is the one way in which a Fabric destination signs in.
type Auth int

// The values of `auth`. The first is the default.
const (
	AuthSecret Auth = iota
	AuthCertificate
	AuthWorkloadIdentity
	AuthManagedIdentity
)

var authNames = []string{"secret", "certificate", "workload_identity", "managed_identity"}

// String returns the method as the file spells it.
func (a Auth) String() string { return authNames[a] }

// authKeys are the keys that only one method takes.
var authKeys = [...][]string{
	AuthSecret:           {"client_secret", "client_secret_file"},
	AuthCertificate:      {"certificate_file", "certificate_password", "certificate_password_file"},
	AuthWorkloadIdentity: {"token_file"},
}

func parseAuth(text string) (Auth, error) {
	name, err := among(authNames...)(text)
	return Auth(slices.Index(authNames, name)), err
}

// decodeSignIn returns a Fabric that has only the settings of its sign-in.
func decodeSignIn(f fields) *Fabric {
	const tenant, client = "the app registration's directory (tenant) ID", "the app registration's application (client) ID"
	if !f["auth"].isBlank() && f["auth"].text() == "" {
		return &Fabric{} // its variable is not set, so no other key can be judged
	}
	d := &Fabric{Auth: parse(f["auth"], AuthSecret, parseAuth)}
	refuseOtherMethods(f, d.Auth)
	switch d.Auth {
	case AuthSecret:
		d.TenantID, d.ClientID = f["tenant_id"].required(tenant).text(), f["client_id"].required(client).text()
		d.ClientSecret = f.secret("client_secret", "the value of the app registration's client secret")
	case AuthCertificate:
		d.TenantID, d.ClientID = f["tenant_id"].required(tenant).text(), f["client_id"].required(client).text()
		d.CertificateFile = f["certificate_file"].required("a PEM or PKCS#12 file with the certificate and its private key").filePath("")
		if !f["certificate_password"].isBlank() || !f["certificate_password_file"].isBlank() {
			d.CertificatePassword = f.secret("certificate_password", "the password of the PKCS#12 file")
		}
	case AuthWorkloadIdentity:
		d.TenantID = f["tenant_id"].orVariable("AZURE_TENANT_ID", tenant).text()
		d.ClientID = f["client_id"].orVariable("AZURE_CLIENT_ID", client).text()
		d.TokenFile = f["token_file"].orVariable("AZURE_FEDERATED_TOKEN_FILE", "the file that holds the federated token").filePath("")
	case AuthManagedIdentity:
		if !f["tenant_id"].isBlank() {
			f["tenant_id"].fail("a managed identity signs in to its own tenant", "remove the key")
		}
		d.ClientID = f["client_id"].text()
	}
	return d
}

func refuseOtherMethods(f fields, chosen Auth) {
	for owner, keys := range authKeys {
		for _, key := range keys {
			if owner := Auth(owner); owner != chosen && !f[key].isBlank() {
				f[key].fail(fmt.Sprintf("the key does not go with auth: %s", chosen), fmt.Sprintf("set auth: %s, or remove the key", owner))
			}
		}
	}
}

// orVariable returns n, or if it is blank a reference to the named variable.
func (n node) orVariable(name, what string) node {
	if !n.isBlank() {
		return n
	}
	if value, err := n.env.lookup(name); value == "" && err == nil {
		n.lack(n.newError("a value is required, as "+name+" is not set", "set it to "+what))
	}
	n.yaml = &yaml.Node{Kind: yaml.ScalarNode, Value: "${" + name + "}"}
	return n
}
