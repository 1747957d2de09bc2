package oauth

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Credentials are the hubspot.Credentials of one login. They never take up a
// later login, which may be to another account.
type Credentials struct {
	app      App
	store    Store
	login    string
	renewals singleflight.Group
	// revoked is the refresh token that HubSpot last refused. Only a renewal uses it.
	revoked string

	mu   sync.Mutex
	held grant
}

// NewCredentials returns the credentials of the login that Store.Login named.
func NewCredentials(app App, store Store, login string) *Credentials {
	return &Credentials{app: app, store: store, login: login}
}

// Token returns the access token. Callers that find it due share one renewal.
func (c *Credentials) Token(ctx context.Context) (string, error) {
	if g := c.current(); time.Now().Before(g.RenewAt) {
		return g.AccessToken, nil
	}
	renewal := c.renewals.DoChan("", func() (any, error) {
		// It outlives its caller, as the reply may hold the only refresh token that still works.
		ctx := context.WithoutCancel(ctx)
		return retry(ctx, c.app, func() (string, error) { return c.renew(ctx) })
	})
	select {
	case result := <-renewal:
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Refused makes the next call of Token renew the token, unless that has happened already.
func (c *Credentials) Refused(token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held.AccessToken == token {
		c.held.RenewAt, c.held.ExpiresAt = time.Time{}, time.Time{}
	}
}

func (c *Credentials) current() grant {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.held
}

// adopt holds g if it is the later grant, and returns the one that is held.
func (c *Credentials) adopt(g grant) grant {
	c.mu.Lock()
	defer c.mu.Unlock()
	if g.Serial > c.held.Serial {
		c.held = g
	}
	return c.held
}

// postpone puts off the renewal of a token that still works.
func (c *Credentials) postpone() (token string, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	left := time.Until(c.held.ExpiresAt)
	if left < time.Second {
		return "", false
	}
	c.held.RenewAt = c.held.ExpiresAt.Add(-left * 3 / 4)
	return c.held.AccessToken, true
}

// renew takes the token that another process has stored, or else asks HubSpot once.
func (c *Credentials) renew(ctx context.Context) (string, error) {
	unlock, err := c.store.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	stored, err := c.store.load(c.login)
	if err != nil {
		return "", err
	}
	g, now := c.adopt(stored), time.Now()
	switch {
	case now.Before(g.RenewAt):
		return g.AccessToken, nil
	case g.RefreshToken == c.revoked:
		return "", ErrRevoked
	}

	reply, err := c.app.refresh(ctx, g.RefreshToken)
	if errors.Is(err, ErrRevoked) {
		c.revoked = g.RefreshToken
	}
	if err != nil {
		if !hubspot.Permanent(err) {
			if token, ok := c.postpone(); ok {
				return token, nil
			}
		}
		return "", err
	}
	g = c.adopt(g.next(reply, now))
	if err := c.store.save(c.login, g); err != nil {
		slog.Warn("the renewed HubSpot grant is in memory only, until a later renewal can store it", "error", err)
	}
	return g.AccessToken, nil
}
