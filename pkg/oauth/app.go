// Package oauth authorises hubweave as a HubSpot app. It runs the login, keeps
// the grant encrypted, and renews its access token.
//
// No error of this package holds a token, a secret or the body of a reply.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
)

const (
	authorizeHost = "https://app.hubspot.com"
	authorizePath = "/oauth/authorize"
	tokenPath     = "/oauth/2026-09/token"
	callbackPath  = "/oauth/callback"

	maxTries = 8
)

// App is a HubSpot app and the way to its token endpoint.
type App struct {
	config.OAuth
	// BaseURL is the API's. Any but HubSpot's own serves the authorize page too.
	BaseURL string
	// Transport carries the requests in place of the network.
	Transport http.RoundTripper
	// Backoff is the delay after a first fault, and doubles over eight tries. It defaults to 250 ms.
	Backoff time.Duration
	// Timeout bounds one request. It defaults to 30 s.
	Timeout time.Duration
}

// RedirectURL is where HubSpot sends the browser back to. It has to be registered with the app.
func (a App) RedirectURL() string {
	return fmt.Sprintf("http://localhost:%d%s", a.RedirectPort, callbackPath)
}

func (a App) config() *oauth2.Config {
	pages := a.BaseURL
	if strings.EqualFold(pages, hubspot.DefaultBaseURL) {
		pages = authorizeHost
	}
	return &oauth2.Config{
		ClientID: a.ClientID, ClientSecret: a.ClientSecret.Reveal(), RedirectURL: a.RedirectURL(),
		Endpoint: oauth2.Endpoint{AuthURL: pages + authorizePath, TokenURL: a.BaseURL + tokenPath, AuthStyle: oauth2.AuthStyleInParams},
	}
}

func (a App) exchange(ctx context.Context, code string) (*oauth2.Token, error) {
	token, err := a.config().Exchange(a.withClient(ctx), code)
	return token, explain(err, errBadCode)
}

func (a App) refresh(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	token, err := a.config().TokenSource(a.withClient(ctx), &oauth2.Token{RefreshToken: refreshToken}).Token()
	return token, explain(err, ErrRevoked)
}

func (a App) withClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, &http.Client{
		Transport: a.Transport,
		Timeout:   cmp.Or(a.Timeout, 30*time.Second),
		// Following a redirect could hand the client secret to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
}

// retry repeats an attempt for as long as its faults may pass.
func retry[T any](ctx context.Context, a App, attempt func() (T, error)) (T, error) {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.Multiplier = cmp.Or(a.Backoff, 250*time.Millisecond), 2
	return backoff.Retry(ctx, func() (T, error) {
		result, err := attempt()
		if hubspot.Permanent(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(maxTries))
}

// explain replaces the library's errors, which quote the reply. badGrant stands
// for a refusal of the code or the refresh token. It wraps no StatusError, which
// readers would take for the answer to their own call.
func explain(err, badGrant error) error {
	if err == nil {
		return nil
	}
	if network, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("reach HubSpot's token endpoint: %w", network.Err)
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return errors.New("the reply of HubSpot's token endpoint is malformed; try again later, and check any proxy if it lasts")
	}
	var body struct {
		Status string `json:"status"`
	}
	_ = json.Unmarshal(refusal.Body, &body) // edge servers answer in HTML, and then the status must do
	status := &hubspot.StatusError{Status: refusal.Response.StatusCode}
	switch {
	case !status.Permanent():
		return fmt.Errorf("HubSpot's token endpoint answered %d; try again later, and see status.hubspot.com if it lasts", status.Status)
	case refusal.ErrorCode == "invalid_client", strings.HasPrefix(body.Status, "BAD_CLIENT"), status.Status == http.StatusUnauthorized:
		return errBadClient
	case refusal.ErrorCode == "invalid_grant", status.Status == http.StatusBadRequest:
		return badGrant
	}
	return unauthorizedf("HubSpot's token endpoint answered %d; check hubspot.base_url and any proxy", status.Status)
}
