package hubspotsim

import (
	"cmp"
	"crypto/rand"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// The credentials of the account's OAuth app, and how its tokens begin.
const (
	OAuthClientID      = "0a0a0a0a-0000-4000-8000-simulatedapp"
	OAuthClientSecret  = "5ec2e700-0000-4000-8000-simulatedapp"
	AccessTokenPrefix  = "sim-access-"
	RefreshTokenPrefix = "sim-refresh-"
)

// FamilyToken is the requests to the OAuth token endpoint. They count against no limit.
const FamilyToken Family = "token"

const codeLifetime = 10 * time.Minute

// OAuthSpec describes the account's OAuth app.
type OAuthSpec struct {
	RedirectURL string        // the registered one; if empty, any on http://localhost
	Lifetime    time.Duration // of an access token, in whole seconds; 30 minutes by default
	Rotate      bool          // a refresh token works once, and the reply has the next
}

// permit is what a code or a token stands for.
type permit struct {
	scopes   scopeSet
	expires  time.Time // not for a refresh token
	redirect string    // only for a code
}

type oauthApp struct {
	mu                     sync.Mutex
	codes, access, refresh map[string]permit
}

func (s *Server) serveOAuth(mux *http.ServeMux) {
	s.oauth.codes, s.oauth.access, s.oauth.refresh = map[string]permit{}, map[string]permit{}, map[string]permit{}
	mux.HandleFunc("GET /oauth/authorize", s.authorize)
	for _, prefix := range withVersions([]string{"/oauth/{v}", "/oauth/v3"}) {
		for path, serve := range map[string]func(url.Values) (object, *oauthError){"/token": s.issueTokens, "/token/revoke": s.revokeToken} {
			e := endpoint{family: FamilyToken, serve: func(s *Server, c *call) *apiError { return s.serveForm(c, serve) }}
			mux.HandleFunc("POST "+prefix+path, func(w http.ResponseWriter, r *http.Request) { s.exchange(w, r, e) })
		}
	}
}

// RevokeGrants uninstalls the app: every code and token that it was given stops working.
func (s *Server) RevokeGrants() {
	s.oauth.mu.Lock()
	defer s.oauth.mu.Unlock()
	clear(s.oauth.codes)
	clear(s.oauth.access)
	clear(s.oauth.refresh)
}

// authorize is the consent page, with a user who approves at once. The account
// lacks the scopes that RevokeScope has named.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	lacks := func(scope string) bool {
		granted, named := s.scopes[scope]
		return named && !granted
	}
	query := r.URL.Query()
	redirect, needed := query.Get("redirect_uri"), strings.Fields(query.Get("scope"))
	back, err := url.Parse(redirect)
	switch {
	case query.Get("client_id") != OAuthClientID:
		http.Error(w, "There is no app with this client_id.", http.StatusBadRequest)
	case err != nil || !s.options.OAuth.registers(back):
		http.Error(w, "The redirect_uri is not registered.", http.StatusBadRequest)
	case !slices.Contains(needed, "oauth"):
		http.Error(w, "The scopes must include oauth.", http.StatusBadRequest)
	case slices.ContainsFunc(needed, lacks):
		http.Error(w, "The account lacks a required scope.", http.StatusBadRequest)
	default:
		scopes := scopeSet{}
		for _, scope := range slices.DeleteFunc(append(needed, strings.Fields(query.Get("optional_scope"))...), lacks) {
			scopes[scope] = true
		}
		answer := url.Values{"code": {rand.Text()}, "state": query["state"]}
		s.oauth.mu.Lock()
		defer s.oauth.mu.Unlock()
		s.oauth.codes[answer.Get("code")] = permit{scopes, s.Now().Add(codeLifetime), redirect}
		back.RawQuery = answer.Encode()
		http.Redirect(w, r, back.String(), http.StatusFound)
	}
}

func (o OAuthSpec) registers(redirect *url.URL) bool {
	if o.RedirectURL != "" {
		return redirect.String() == o.RedirectURL
	}
	return redirect.Scheme == "http" && redirect.Hostname() == "localhost"
}

// oauthError has the standard's name for a refusal, and HubSpot's.
type oauthError struct{ code, status string }

// serveForm answers a request that has the app's credentials in a form, and nothing elsewhere.
func (s *Server) serveForm(c *call, serve func(url.Values) (object, *oauthError)) *apiError {
	s.oauth.mu.Lock()
	defer s.oauth.mu.Unlock()
	var (
		reply   object
		refusal *oauthError
	)
	kind, _, _ := mime.ParseMediaType(c.http.Header.Get("Content-Type"))
	switch form, err := url.ParseQuery(string(c.Body)); {
	case err != nil, kind != "application/x-www-form-urlencoded", len(c.Query) > 0, c.http.Header.Get("Authorization") != "":
		refusal = &oauthError{"invalid_request", "BAD_REQUEST"}
	case form.Get("client_id") != OAuthClientID:
		refusal = &oauthError{"invalid_client", "BAD_CLIENT_ID"}
	case form.Get("client_secret") != OAuthClientSecret:
		refusal = &oauthError{"invalid_client", "BAD_CLIENT_SECRET"}
	default:
		reply, refusal = serve(form)
	}
	if refusal != nil {
		// Quoting the request shows up a client that puts replies in its errors.
		c.status, reply = http.StatusBadRequest, object{"error": refusal.code, "status": refusal.status, "error_description": "refused: " + string(c.Body)}
	}
	return s.reply(c, reply)
}

func (s *Server) issueTokens(form url.Values) (object, *oauthError) {
	var (
		app, spec = &s.oauth, s.options.OAuth
		granted   permit
		known     bool
		refresh   = RefreshTokenPrefix + rand.Text()
	)
	switch form.Get("grant_type") {
	case "authorization_code":
		granted, known = app.codes[form.Get("code")]
		delete(app.codes, form.Get("code"))
		if !known || s.Now().After(granted.expires) {
			return nil, &oauthError{"invalid_grant", "BAD_AUTH_CODE"}
		}
		if form.Get("redirect_uri") != granted.redirect {
			return nil, &oauthError{"invalid_grant", "BAD_REDIRECT_URI"}
		}
	case "refresh_token":
		used := form.Get("refresh_token")
		if granted, known = app.refresh[used]; !known {
			return nil, &oauthError{"invalid_grant", "BAD_REFRESH_TOKEN"}
		}
		if delete(app.refresh, used); !spec.Rotate {
			refresh = used
		}
	default:
		return nil, &oauthError{"unsupported_grant_type", "BAD_GRANT_TYPE"}
	}
	access, lifetime := AccessTokenPrefix+rand.Text(), cmp.Or(spec.Lifetime, 30*time.Minute)
	app.refresh[refresh] = permit{scopes: granted.scopes}
	app.access[access] = permit{scopes: granted.scopes, expires: s.Now().Add(lifetime)}
	return object{
		"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": int(lifetime.Seconds()),
		"hub_id": s.options.PortalID, "scopes": slices.Sorted(maps.Keys(granted.scopes)),
	}, nil
}

func (s *Server) revokeToken(form url.Values) (object, *oauthError) {
	delete(s.oauth.refresh, form.Get("token"))
	delete(s.oauth.access, form.Get("token"))
	return object{}, nil
}

// permitOf looks up an access token, which may have expired.
func (a *oauthApp) permitOf(token string) (permit, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	p, ok := a.access[token]
	return p, ok
}
