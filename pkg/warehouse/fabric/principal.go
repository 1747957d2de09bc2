package fabric

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

// The scopes of tokens. The storage client asks for its own.
const (
	sqlScope = "https://database.windows.net/.default"
	apiScope = "https://api.fabric.microsoft.com/.default"
)

// principal is the one credential behind SQL, REST and OneLake.
type principal struct {
	options Options
	client  azcore.ClientOptions

	mu         sync.Mutex
	secret     string
	credential azcore.TokenCredential // caches tokens
}

// GetToken implements azcore.TokenCredential.
func (p *principal) GetToken(ctx context.Context, request policy.TokenRequestOptions) (azcore.AccessToken, error) {
	credential, err := p.current()
	if err != nil {
		return azcore.AccessToken{}, err
	}
	token, err := credential.GetToken(ctx, request)
	if err != nil && ctx.Err() == nil {
		return token, p.explain(err).Of(errEveryPath)
	}
	return token, err
}

// forget discards the tokens, which Fabric may hold to have expired before this machine does.
func (p *principal) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.credential = nil
}

// renewing makes an HTTP call, and once more with a new token if that was refused.
func (p *principal) renewing(call func() error) error {
	if err := call(); !answered(err, http.StatusUnauthorized) {
		return err
	}
	p.forget()
	return call()
}

// current returns the credential for the secret as it is now.
func (p *principal) current() (azcore.TokenCredential, error) {
	secret, err := p.options.ClientSecret()
	if err != nil {
		return nil, refuse(errEveryPath, "cannot read `client_secret`: %v", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.credential != nil && secret == p.secret {
		return p.credential, nil
	}
	login, client := p.options.Endpoints.Login, p.client
	client.Cloud = cloud.Configuration{ActiveDirectoryAuthorityHost: login + "/"}
	credential, err := azidentity.NewClientSecretCredential(p.options.TenantID, p.options.ClientID, secret,
		// Discovery would ask the public cloud about an endpoint that it does not know.
		&azidentity.ClientSecretCredentialOptions{ClientOptions: client, DisableInstanceDiscovery: login != defaultLogin})
	if err != nil {
		return nil, refuse(errEveryPath, "check `tenant_id`, `client_id` and `client_secret`: %v", err)
	}
	p.secret, p.credential = secret, credential
	return credential, nil
}

var (
	entraCode  = regexp.MustCompile(`AADSTS\d+`)
	entraFixes = map[string]string{
		"AADSTS7000215": "`client_secret` is wrong; give the secret's value, not its id",
		"AADSTS7000222": "`client_secret` has expired; create a new one in the app registration",
		"AADSTS700016":  "the tenant has no application with this `client_id`; copy the Application (client) ID from the app registration",
		"AADSTS90002":   "there is no tenant with this `tenant_id`; copy the Directory (tenant) ID from the app registration",
	}
)

// explain keeps only Entra's code, since its replies echo what was sent, and
// that may be a secret in the wrong setting.
func (p *principal) explain(err error) *warehouse.Fault {
	code := entraCode.FindString(err.Error())
	if fix, ok := entraFixes[code]; ok {
		return &warehouse.Fault{Permanent: true, Message: "Microsoft Entra refused the sign-in (" + code + "): " + fix}
	}
	var failed *azidentity.AuthenticationFailedError
	if errors.As(err, &failed) && failed.RawResponse != nil {
		status := failed.RawResponse.StatusCode
		return &warehouse.Fault{Permanent: !passing(status), Message: "Microsoft Entra refused the sign-in (" +
			strings.TrimSpace(failed.RawResponse.Status+" "+code) + "); check `tenant_id`, `client_id` and `client_secret`"}
	}
	return unreachable(p.options.Endpoints.Login, httpsPort, err)
}
