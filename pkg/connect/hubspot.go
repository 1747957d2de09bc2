package connect

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Account is a client with one token, and so for one HubSpot account.
type Account struct {
	*hubspot.Client
	id atomic.Int64
}

type accountKey struct {
	baseURL, token string
	limits         config.Limits
}

// HubSpot returns the client for the current token. All callers share it, and
// with it the rate limits.
func (p *Pool) HubSpot() (*Account, error) {
	settings, err := p.Config().HubSpot()
	if err != nil {
		return nil, err
	}
	key := accountKey{settings.BaseURL, settings.Token.Reveal(), settings.Limits}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.accounts[key] == nil {
		options := p.options.HubSpot
		options.BaseURL, options.Credentials, options.Limits = key.baseURL, hubspot.StaticToken(key.token), hubspot.Limits(key.limits)
		p.accounts[key] = &Account{Client: hubspot.New(options)}
	}
	return p.accounts[key], nil
}

// Is records which account the token belongs to, which saves Confirm a request.
func (a *Account) Is(id int64) { a.id.Store(id) }

// Confirm fails unless the token belongs to the account. It keeps a token that
// was changed during a run from mixing two accounts' records.
func (a *Account) Confirm(ctx context.Context, id int64) error {
	if a.id.Load() == 0 {
		account, err := a.Account(ctx)
		if err != nil {
			return err
		}
		a.Is(account.ID)
	}
	if actual := a.id.Load(); actual != id {
		return &config.Error{Path: "hubspot.token", Fix: "put back a token of the first, and give each account its own configuration file",
			Cause: fmt.Sprintf("the run began with the HubSpot account %d, and the token is now for %d", id, actual)}
	}
	return nil
}
