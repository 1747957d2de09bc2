package fabricsim

import (
	"net/http"
	"strconv"
	"strings"
)

const identityPath = "/msi/token"

// Identity is the managed identity endpoint of an App Service or Container
// Apps host. A client finds it by the variables IDENTITY_ENDPOINT and IDENTITY_HEADER.
type Identity struct {
	Endpoint, Header string
	// UserAssigned is the client id of the host's one user-assigned identity.
	UserAssigned string
}

func (s *Server) managedIdentity() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+identityPath, s.issueIdentityToken)
	return mux
}

func (s *Server) issueIdentityToken(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, message string) {
		writeJSON(w, status, struct {
			Status  int    `json:"statusCode"`
			Message string `json:"message"`
		}{status, message})
	}
	query := r.URL.Query()
	audience := audienceOfScope[query.Get("resource")+"/.default"]
	clientID, assigned := guid("system-assigned identity"), !s.current().NoSystemIdentity
	if query.Has("client_id") {
		clientID, assigned = s.Identity.UserAssigned, strings.EqualFold(query.Get("client_id"), s.Identity.UserAssigned)
	}
	switch {
	case r.Header.Get("X-IDENTITY-HEADER") != s.Identity.Header:
		refuse(http.StatusUnauthorized, "The X-IDENTITY-HEADER is missing or wrong.")
	case query.Get("api-version") != "2019-08-01":
		refuse(http.StatusBadRequest, "The api-version is not supported.")
	case !assigned:
		refuse(http.StatusBadRequest, "Unable to load the proper Managed Identity.")
	case audience == "":
		refuse(http.StatusBadRequest, "The resource was not found in the tenant.")
	default:
		token, lifetime := s.grant(clientID, audience)
		writeJSON(w, http.StatusOK, map[string]string{
			"access_token": token,
			"token_type":   "Bearer",
			"client_id":    clientID,
			"resource":     query.Get("resource"),
			"expires_on":   strconv.FormatInt(s.now().Add(lifetime).Unix(), 10),
		})
	}
}
