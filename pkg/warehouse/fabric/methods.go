package fabric

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// method is one way of signing in. Its errors name the setting to fix, and quote no proof.
type method interface {
	// read returns the proof as it is now.
	read() (proof, error)
	credential(proof) (azcore.TokenCredential, error)
	// explain describes a credential's failure to get a token.
	explain(error) *warehouse.Fault
}

// proof is the part of a sign-in that can rotate.
type proof struct{ content, password string }

// newMethod returns the method that the options choose. No other is ever tried.
func newMethod(o Options, client azcore.ClientOptions) (method, error) {
	client.Cloud = cloud.Configuration{ActiveDirectoryAuthorityHost: o.Endpoints.Login + "/"}
	app := application{tenantID: o.TenantID, clientID: o.ClientID, login: o.Endpoints.Login, client: client}
	var chosen method
	var given bool
	switch o.Auth {
	case config.AuthSecret:
		app.setting, app.fixes = "client_secret", secretFixes
		chosen, given = bySecret{app, o.ClientSecret}, o.ClientSecret != nil
	case config.AuthCertificate:
		app.setting, app.fixes = "certificate_file", certificateFixes
		chosen, given = byCertificate{app, o.Certificate}, o.Certificate != nil
	case config.AuthWorkloadIdentity:
		app.setting, app.fixes = "token_file", federationFixes
		chosen, given = byFederation{app, o.TokenFile}, o.TokenFile != ""
	case config.AuthManagedIdentity:
		return byManagedIdentity{clientID: o.ClientID, pause: o.Pause}, nil
	}
	if !given || o.TenantID == "" || o.ClientID == "" {
		return nil, warehouse.Refuse("a Fabric destination with `auth: %s` needs %s", o.Auth, app.settings())
	}
	return chosen, nil
}

// application is what the methods that ask Entra itself have in common.
type application struct {
	tenantID, clientID, login string
	client                    azcore.ClientOptions
	setting                   string            // the one that gives the proof
	fixes                     map[string]string // by Entra's code
}

func (a application) settings() string { return "`tenant_id`, `client_id` and `" + a.setting + "`" }

// private is a login endpoint that instance discovery, which asks the public cloud, would not know.
func (a application) private() bool { return a.login != defaultLogin }

// made explains why azidentity would not make a credential.
func (a application) made(credential azcore.TokenCredential, err error) (azcore.TokenCredential, error) {
	if err != nil {
		return nil, fmt.Errorf("check %s: %w", a.settings(), err)
	}
	return credential, nil
}

const noFederatedCredential = "no federated credential of `client_id` matches the token in `token_file`; " +
	"add one with the token's issuer, subject and audience"

var (
	entraCode        = regexp.MustCompile(`AADSTS\d+`)
	applicationFixes = map[string]string{
		"AADSTS700016": "the tenant has no application with this `client_id`; copy the Application (client) ID from the app registration",
		"AADSTS90002":  "there is no tenant with this `tenant_id`; copy the Directory (tenant) ID from the app registration",
	}
	secretFixes = map[string]string{
		"AADSTS7000215": "`client_secret` is wrong; give the secret's value, not its id",
		"AADSTS7000222": "`client_secret` has expired; create a new one in the app registration",
	}
	certificateFixes = map[string]string{
		"AADSTS700027": "the certificate in `certificate_file` has expired or is not registered; upload a current one to the app registration",
		"AADSTS700024": "what was signed with `certificate_file` is out of date; set this machine's clock",
	}
	federationFixes = map[string]string{
		"AADSTS700024": "the token in `token_file` has expired; check whatever renews the file",
		"AADSTS70021":  noFederatedCredential,
		"AADSTS70025":  noFederatedCredential,
		"AADSTS700211": noFederatedCredential,
		"AADSTS700212": noFederatedCredential,
		"AADSTS700213": noFederatedCredential,
	}
)

// explain keeps only Entra's code, since its replies echo what was sent, and
// that may be a secret in the wrong setting.
func (a application) explain(err error) *warehouse.Fault {
	code := entraCode.FindString(err.Error())
	if fix := cmp.Or(a.fixes[code], applicationFixes[code]); fix != "" {
		return &warehouse.Fault{Permanent: true, Message: "Microsoft Entra refused the sign-in (" + code + "): " + fix}
	}
	var failed *azidentity.AuthenticationFailedError
	if errors.As(err, &failed) && failed.RawResponse != nil {
		status := failed.RawResponse.StatusCode
		return &warehouse.Fault{Permanent: !passing(status), Message: "Microsoft Entra refused the sign-in (" +
			strings.TrimSpace(failed.RawResponse.Status+" "+code) + "); check " + a.settings()}
	}
	return unreachable(a.login, httpsPort, err)
}

// readFile keeps the path out of its errors, as people paste the contents there.
func (a application) readFile(path string) (string, error) {
	const maxSize = 1 << 20 // far beyond any certificate or token
	var content []byte
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		content, err = io.ReadAll(io.LimitReader(file, maxSize))
	}
	if failure := new(fs.PathError); errors.As(err, &failure) {
		return "", fmt.Errorf("cannot read `%s` (%w); set it to the path of a file that this process may read", a.setting, failure.Err)
	}
	return string(content), err
}

type bySecret struct {
	application
	secret func() (string, error)
}

func (m bySecret) read() (proof, error) {
	secret, err := m.secret()
	if err != nil {
		return proof{}, fmt.Errorf("cannot read `client_secret`: %w", err)
	}
	return proof{content: secret}, nil
}

func (m bySecret) credential(p proof) (azcore.TokenCredential, error) {
	return m.made(azidentity.NewClientSecretCredential(m.tenantID, m.clientID, p.content,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: m.client, DisableInstanceDiscovery: m.private()}))
}

type byCertificate struct {
	application
	certificate func() (file, password string)
}

func (m byCertificate) read() (proof, error) {
	file, password := m.certificate()
	content, err := m.readFile(file)
	return proof{content, password}, err
}

func (m byCertificate) credential(p proof) (azcore.TokenCredential, error) {
	certificates, key, err := azidentity.ParseCertificates([]byte(p.content), []byte(p.password))
	if err != nil {
		return nil, errors.New(certificateFix(p, err))
	}
	return m.made(azidentity.NewClientCertificateCredential(m.tenantID, m.clientID, certificates, key,
		&azidentity.ClientCertificateCredentialOptions{ClientOptions: m.client, DisableInstanceDiscovery: m.private()}))
}

// certificateFix stands in for the parser's error, which may show bytes of the file.
func certificateFix(p proof, err error) string {
	switch isPEM := strings.Contains(p.content, "-----BEGIN "); {
	case isPEM && strings.Contains(p.content, "ENCRYPTED"):
		return "the PEM key in `certificate_file` is encrypted; decrypt it with `openssl pkey`, or use a PKCS#12 file"
	case isPEM && p.password != "":
		return "`certificate_file` is PEM, which takes no password; remove `certificate_password`"
	case strings.Contains(err.Error(), "password incorrect"):
		return "`certificate_password` is missing or wrong; set it to the password of `certificate_file`"
	case strings.Contains(err.Error(), "algorithm"):
		return "`certificate_file` uses an algorithm that cannot be read, such as AES in PKCS#12; " +
			"convert it to PEM with `openssl pkcs12 -in FILE -nodes -out FILE.pem`, and remove `certificate_password`"
	}
	return "`certificate_file` must hold a certificate and its RSA private key, as PEM or PKCS#12"
}

type byFederation struct {
	application
	tokenFile string
}

var jwtShape = regexp.MustCompile(`^[\w-]+\.[\w-]+\.[\w-]+$`)

func (m byFederation) read() (proof, error) {
	content, err := m.readFile(m.tokenFile)
	return proof{content: strings.TrimSpace(content)}, err
}

// credential is not azidentity's for workload identity, which would not see a new token for ten minutes.
func (m byFederation) credential(p proof) (azcore.TokenCredential, error) {
	if !jwtShape.MatchString(p.content) { // the wrong file may hold another secret, which must not be sent
		return nil, errors.New("`token_file` holds no token; name the file in which the platform keeps the federated token (a JWT)")
	}
	return m.made(azidentity.NewClientAssertionCredential(m.tenantID, m.clientID,
		func(context.Context) (string, error) { return p.content, nil },
		&azidentity.ClientAssertionCredentialOptions{ClientOptions: m.client, DisableInstanceDiscovery: m.private()}))
}
