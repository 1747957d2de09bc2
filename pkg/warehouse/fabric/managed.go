package fabric

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

// identityPauses makes the first wait two seconds, so that retries outlast an update of a VM's endpoint.
const identityPauses = 20

// byManagedIdentity asks the Azure host that the process runs on.
type byManagedIdentity struct {
	clientID string // empty for the system-assigned identity
	pause    time.Duration
}

func (byManagedIdentity) read() (proof, error) { return proof{}, nil }

func (m byManagedIdentity) credential(proof) (azcore.TokenCredential, error) {
	// The endpoint is local and mostly plain HTTP. A proxy would see the tokens, or answer with its own host's.
	direct := &http.Transport{DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext, DisableKeepAlives: true}
	options := azidentity.ManagedIdentityCredentialOptions{ClientOptions: azcore.ClientOptions{
		Transport: &http.Client{Transport: direct},
		Retry:     policy.RetryOptions{RetryDelay: identityPauses * m.pause, TryTimeout: time.Minute},
	}}
	if m.clientID != "" {
		options.ID = azidentity.ClientID(m.clientID)
	}
	credential, err := azidentity.NewManagedIdentityCredential(&options)
	if err != nil {
		return nil, fmt.Errorf("check `auth: managed_identity` and `client_id`: %w", err)
	}
	return &startingEmpty{credential: credential}, nil
}

// explain quotes nothing, since the request's URL holds `client_id`, which may be a misplaced secret.
func (m byManagedIdentity) explain(err error) *warehouse.Fault {
	fix := "turn on this resource's system-assigned identity, or name a user-assigned one in `client_id`"
	if m.clientID != "" {
		fix = "check that `client_id` is the client ID of an identity that is assigned to this resource"
	}
	const refusal = "the host gave no token for `auth: managed_identity`"
	var failed *azidentity.AuthenticationFailedError
	switch {
	case !errors.As(err, &failed): // a VM that has no identity
		return &warehouse.Fault{Permanent: true, Message: refusal + "; " + fix}
	case failed.RawResponse == nil:
		return &warehouse.Fault{Retries: brief, Undone: true,
			Message: "no managed identity endpoint answers; `auth: managed_identity` works only on Azure, so elsewhere choose another `auth`"}
	}
	status := failed.RawResponse.StatusCode
	updating := status == http.StatusNotFound || status == http.StatusGone
	return &warehouse.Fault{Permanent: !passing(status) && !updating, Message: fmt.Sprintf("%s (HTTP %d); %s", refusal, status, fix)}
}

// startingEmpty makes a new credential ask for new tokens. Managed identities
// share one cache in a process, from which a refused token would come back.
type startingEmpty struct {
	credential azcore.TokenCredential
	fetched    sync.Map // by scope
}

// GetToken implements azcore.TokenCredential.
func (c *startingEmpty) GetToken(ctx context.Context, request policy.TokenRequestOptions) (azcore.AccessToken, error) {
	scope := strings.Join(request.Scopes, " ")
	if _, fetched := c.fetched.Load(scope); !fetched && request.Claims == "" {
		request.Claims = "{}" // a request with claims passes the cache by
	}
	token, err := c.credential.GetToken(ctx, request)
	if err == nil {
		c.fetched.Store(scope, true)
	}
	return token, err
}
