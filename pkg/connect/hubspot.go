package connect

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/oauth"
)

// Account is a client with one token or login, and so for one HubSpot account.
type Account struct {
	*hubspot.Client
	id      atomic.Int64
	byLogin bool
}

type accountKey struct {
	baseURL     string
	credentials credentialsKey
	limits      config.Limits
	pageSize    int
}

// credentialsKey differs whenever the credentials may be for another account.
type credentialsKey struct{ secret, clientID, keyFile, login string }

// HubSpot returns the client for the current token or login. All callers share
// it, and with it the rate limits.
func (p *Pool) HubSpot() (*Account, error) {
	settings, err := p.Config().HubSpot()
	if err != nil {
		return nil, err
	}
	credentials, which, err := p.credentials(settings)
	if err != nil {
		return nil, err
	}
	key := accountKey{settings.BaseURL, which, settings.Limits, settings.PageSize}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.accounts[key] == nil {
		options := p.options.HubSpot
		options.BaseURL, options.Credentials, options.Limits = key.baseURL, credentials, hubspot.Limits(key.limits)
		options.PageSize = key.pageSize
		p.accounts[key] = &Account{Client: hubspot.New(options), byLogin: settings.OAuth != nil}
	}
	return p.accounts[key], nil
}

func (p *Pool) credentials(settings config.HubSpot) (hubspot.Credentials, credentialsKey, error) {
	if settings.OAuth == nil {
		token := settings.Token.Reveal()
		return hubspot.StaticToken(token), credentialsKey{secret: token}, nil
	}
	app, store := p.oauth(settings)
	login, err := store.Login()
	return oauth.NewCredentials(app, store, login), credentialsKey{app.ClientSecret.Reveal(), app.ClientID, app.KeyFile, login}, err
}

// OAuth returns the configured app, and the store of its grant.
func (p *Pool) OAuth() (app oauth.App, store oauth.Store, err error) {
	current := p.Config()
	settings, err := current.HubSpot()
	if err != nil {
		return app, store, err
	}
	if settings.OAuth == nil {
		return app, store, &config.Error{File: current.File, Path: "hubspot.oauth", Cause: "there is no app to log in to, and a token needs no login",
			Fix: "to use OAuth, set its client_id and client_secret in place of hubspot.token"}
	}
	app, store = p.oauth(settings)
	return app, store, nil
}

func (p *Pool) oauth(settings config.HubSpot) (oauth.App, oauth.Store) {
	client := p.options.HubSpot
	return oauth.App{OAuth: *settings.OAuth, BaseURL: settings.BaseURL, Transport: client.Transport, Backoff: client.Backoff, Timeout: client.StallTimeout},
		oauth.Store{Folder: p.spool.State(), KeyFile: settings.OAuth.KeyFile}
}

// Is records which account the token belongs to, which saves Confirm a request.
func (a *Account) Is(id int64) { a.id.Store(id) }

// Confirm fails unless the token belongs to the account. It keeps a token or
// login that was changed during a run from mixing two accounts' records.
func (a *Account) Confirm(ctx context.Context, id int64) error {
	if a.id.Load() == 0 {
		account, err := a.Account(ctx)
		if err != nil {
			return err
		}
		a.Is(account.ID)
	}
	actual := a.id.Load()
	if actual == id {
		return nil
	}
	path, fix := "hubspot.token", "put back a token of the first"
	if a.byLogin {
		path, fix = "hubspot.oauth", "run `hubweave login` for the first"
	}
	return &config.Error{Path: path, Fix: fix + ", and give each account its own configuration file",
		Cause: fmt.Sprintf("the run began with the HubSpot account %d, and the token is now for %d", id, actual)}
}
