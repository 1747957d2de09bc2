package fabric

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// The scopes of tokens. The storage client asks for its own.
const (
	sqlScope = "https://database.windows.net/.default"
	apiScope = "https://api.fabric.microsoft.com/.default"
)

// principal is the one credential behind SQL, REST and OneLake.
type principal struct {
	method method
	logger *slog.Logger

	mu         sync.Mutex
	proof      proof
	credential azcore.TokenCredential // caches tokens
	warned     bool
}

// GetToken implements azcore.TokenCredential.
func (p *principal) GetToken(ctx context.Context, request policy.TokenRequestOptions) (azcore.AccessToken, error) {
	credential, unusable := p.current()
	if credential != nil {
		token, err := credential.GetToken(ctx, request)
		if err == nil || ctx.Err() != nil {
			return token, err
		}
		if unusable == nil {
			return token, p.method.explain(err).Of(errEveryPath)
		}
	}
	return azcore.AccessToken{}, refuse(errEveryPath, "%v", unusable)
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

// current returns the credential for the proof as it is now. If that is
// unusable, as while a file is rewritten, it says why and returns the last good one, if any.
func (p *principal) current() (azcore.TokenCredential, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err := p.refresh()
	stale := err != nil && p.credential != nil
	if stale && !p.warned {
		p.logger.Warn("signing in to Fabric with the last usable credential", "cause", err)
	}
	p.warned = stale
	return p.credential, err
}

func (p *principal) refresh() error {
	now, err := p.method.read()
	if err != nil || p.credential != nil && now == p.proof {
		return err
	}
	credential, err := p.method.credential(now)
	if err == nil {
		p.proof, p.credential = now, credential
	}
	return err
}
