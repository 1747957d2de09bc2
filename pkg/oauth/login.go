package oauth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// ErrWrongState reports a redirect that does not answer this login's request.
var ErrWrongState = errors.New("the redirect belongs to another login, as its state differs; use the address that this `hubweave login` printed")

// Login is one pass through HubSpot's consent page.
type Login struct {
	// URL is the page to open in a browser.
	URL string

	app   App
	store Store
	state string
}

// Begin starts a login that asks for some scopes, and for the optional ones if
// the account has them. It creates the store's key if there is none.
func Begin(app App, store Store, needed, optional []string) (*Login, error) {
	if err := ensureKey(store.KeyFile); err != nil {
		return nil, err
	}
	options := []oauth2.AuthCodeOption{oauth2.SetAuthURLParam("scope", strings.Join(needed, " "))}
	if len(optional) > 0 {
		options = append(options, oauth2.SetAuthURLParam("optional_scope", strings.Join(optional, " ")))
	}
	state := rand.Text()
	page := strings.ReplaceAll(app.config().AuthCodeURL(state, options...), "+", "%20") // a space to every parser
	return &Login{URL: page, app: app, store: store, state: state}, nil
}

// Finish takes the address that HubSpot redirected to, and stores the grant in
// place of any earlier one.
func (l *Login) Finish(ctx context.Context, redirect string) error {
	code, err := l.code(redirect)
	if err != nil {
		return err
	}
	g, err := retry(ctx, l.app, func() (grant, error) {
		asked := time.Now()
		reply, err := l.app.exchange(ctx, code)
		if err != nil {
			return grant{}, err
		}
		return grant{}.next(reply, asked), nil
	})
	if err != nil {
		return err
	}
	if g.RefreshToken == "" {
		return fmt.Errorf("%w: it has no refresh token; run `hubweave login` again", hubspot.ErrMalformed)
	}
	unlock, err := l.store.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return l.store.save(rand.Text(), g)
}

// errorCode lets a code from the redirect into an error, but no free text.
var errorCode = regexp.MustCompile(`^\w{1,40}$`)

func (l *Login) code(redirect string) (string, error) {
	address, err := url.Parse(strings.Trim(redirect, " \t\r\n\"'<>"))
	if err != nil {
		address = &url.URL{}
	}
	switch query := address.Query(); {
	case !query.Has("code") && !query.Has("error"):
		return "", fmt.Errorf("the address has no code; give all of the one that the browser ends at, which starts with %s", l.app.RedirectURL())
	case !l.answeredBy(query):
		return "", ErrWrongState
	case query.Has("error"):
		return "", fmt.Errorf("%s; run `hubweave login` again, and approve as a user who may install apps",
			strings.TrimSuffix("HubSpot did not grant access: "+errorCode.FindString(query.Get("error")), ": "))
	default:
		return query.Get("code"), nil
	}
}

func (l *Login) answeredBy(query url.Values) bool {
	return subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(l.state)) == 1
}
