package fabricsim

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// The audiences for which tokens are issued.
const (
	sqlAudience     = "https://database.windows.net"
	storageAudience = "https://storage.azure.com"
	apiAudience     = "https://api.fabric.microsoft.com"
)

var audienceOfScope = map[string]string{
	sqlAudience + "/.default":     sqlAudience,
	sqlAudience + "//.default":    sqlAudience, // the server's SPN ends in a slash
	storageAudience + "/.default": storageAudience,
	apiAudience + "/.default":     apiAudience,
}

var (
	errTokenUnknown  = errors.New("the token is missing or invalid")
	errTokenAudience = errors.New("the token has the wrong audience")
	errTokenExpired  = errors.New("the token is expired")
)

// Principal is a service principal of the tenant.
type Principal struct{ ClientID, ClientSecret string }

// claims are what an access token stands for.
type claims struct {
	clientID, audience string
	expires            time.Time
}

// AddPrincipal registers another service principal, with the same role. It has
// to make its own REST call before it can use COPY INTO.
func (s *Server) AddPrincipal() Principal {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := fmt.Sprint("principal ", len(s.secrets))
	p := Principal{ClientID: guid(name), ClientSecret: "sim8Q~" + strings.ReplaceAll(guid(name+" secret"), "-", "")}
	s.secrets[p.ClientID] = p.ClientSecret
	return p
}

func (s *Server) verify(token, audience string) (claims, error) {
	s.mu.Lock()
	c, known := s.tokens[token]
	s.mu.Unlock()
	switch {
	case !known:
		return c, errTokenUnknown
	case c.audience != audience:
		return c, errTokenAudience
	case s.now().After(c.expires):
		return c, errTokenExpired
	}
	return c, nil
}

func (s *Server) verifyBearer(r *http.Request, audience string) (claims, error) {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return claims{}, errTokenUnknown
	}
	return s.verify(token, audience)
}

func (s *Server) entra() http.Handler {
	inTenant := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if tenant := r.PathValue("tenant"); !strings.EqualFold(tenant, s.TenantID) {
				entraError(w, http.StatusBadRequest, "invalid_tenant", 90002, "Tenant '%s' not found.", tenant)
				return
			}
			next(w, r)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{tenant}/v2.0/.well-known/openid-configuration", inTenant(s.openIDConfiguration))
	mux.Handle("POST /{tenant}/oauth2/v2.0/token", inTenant(s.issueToken))
	return mux
}

func (s *Server) openIDConfiguration(w http.ResponseWriter, _ *http.Request) {
	tenant := s.Endpoints.Login + "/" + s.TenantID
	writeJSON(w, http.StatusOK, map[string]string{
		"issuer":                 tenant + "/v2.0",
		"authorization_endpoint": tenant + "/oauth2/v2.0/authorize",
		"token_endpoint":         s.tokenEndpoint(),
	})
}

func (s *Server) tokenEndpoint() string {
	return s.Endpoints.Login + "/" + s.TenantID + "/oauth2/v2.0/token"
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request) {
	clientID := strings.ToLower(r.PostFormValue("client_id"))
	audience := requestedAudience(r.PostFormValue("scope"))
	s.mu.Lock()
	secret, known := s.secrets[clientID]
	s.mu.Unlock()

	switch denied := s.checkProof(r, clientID, secret); {
	case r.PostFormValue("grant_type") != "client_credentials":
		entraError(w, http.StatusBadRequest, "unsupported_grant_type", 70003, "The grant type is not supported.")
	case !known:
		entraError(w, http.StatusBadRequest, "unauthorized_client", 700016,
			"Application with identifier '%s' was not found in the directory '%s'.", clientID, s.TenantID)
	case denied != nil:
		entraError(w, http.StatusUnauthorized, "invalid_client", denied.code, "%s", denied.message)
	case audience == "":
		entraError(w, http.StatusBadRequest, "invalid_scope", 70011, "The scope '%s' is not valid.", r.PostFormValue("scope"))
	default:
		token, lifetime := s.grant(clientID, audience)
		writeJSON(w, http.StatusOK, struct {
			Type      string `json:"token_type"`
			ExpiresIn int    `json:"expires_in"`
			Token     string `json:"access_token"`
		}{"Bearer", int(lifetime.Seconds()), token})
	}
}

// checkProof returns nil if the request has one proof, a secret or an assertion, and that holds.
func (s *Server) checkProof(r *http.Request, clientID, secret string) *denial {
	switch assertion := r.PostFormValue("client_assertion"); {
	case assertion != "" && r.PostForm.Has("client_secret"):
		return &denial{9002313, "Invalid request. Request is malformed or invalid."}
	case assertion != "":
		return s.checkAssertion(clientID, r.PostFormValue("client_assertion_type"), assertion)
	case r.PostFormValue("client_secret") != secret:
		return &denial{7000215, fmt.Sprintf("Invalid client secret provided for app '%s'.", clientID)}
	case s.current().SecretExpired && clientID == s.ClientID:
		return &denial{7000222, fmt.Sprintf("The provided client secret keys for app '%s' are expired.", clientID)}
	}
	return nil
}

// grant makes an access token.
func (s *Server) grant(clientID, audience string) (token string, lifetime time.Duration) {
	token, lifetime = "eyJ"+rand.Text(), cmp.Or(s.current().TokenLifetime, time.Hour)
	c := claims{clientID, audience, s.now().Add(lifetime)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens[token] = c
	return token, lifetime
}

// requestedAudience returns the one resource that scopes name, or "".
func requestedAudience(scopes string) (audience string) {
	for scope := range strings.FieldsSeq(scopes) {
		if scope == "openid" || scope == "profile" || scope == "offline_access" {
			continue // MSAL adds these to every request
		}
		if audience != "" || audienceOfScope[scope] == "" {
			return ""
		}
		audience = audienceOfScope[scope]
	}
	return audience
}

func entraError(w http.ResponseWriter, status int, kind string, code int, format string, args ...any) {
	writeJSON(w, status, struct {
		Error       string `json:"error"`
		Description string `json:"error_description"`
		Codes       []int  `json:"error_codes"`
	}{kind, fmt.Sprintf("AADSTS%d: %s", code, fmt.Sprintf(format, args...)), []int{code}})
}
