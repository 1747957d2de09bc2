package fabricsim

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"
)

var (
	errRateLimited    = &refusal{http.StatusTooManyRequests, "RequestBlocked", "Request is blocked by the upstream service."}
	errPrivileges     = &refusal{http.StatusForbidden, "InsufficientPrivileges", "The caller does not have sufficient permissions."}
	errEntityNotFound = &refusal{http.StatusNotFound, "EntityNotFound", "The requested resource could not be found."}
)

// restError is the body of a refused REST call.
type restError struct {
	RequestID   string `json:"requestId"`
	ErrorCode   string `json:"errorCode"`
	Message     string `json:"message"`
	IsRetriable bool   `json:"isRetriable"`
}

// restCall either writes a successful reply or returns why not.
type restCall func(http.ResponseWriter, *http.Request) *refusal

func (s *Server) rest() http.Handler {
	mux := http.NewServeMux()
	for pattern, call := range map[string]restCall{
		"GET /v1/workspaces":                                              s.listWorkspaces,
		"GET /v1/workspaces/{workspace}":                                  s.getWorkspace,
		"GET /v1/workspaces/{workspace}/warehouses":                       s.listItems(warehouseType),
		"GET /v1/workspaces/{workspace}/warehouses/{id}/connectionString": s.getConnectionString,
		"GET /v1/workspaces/{workspace}/lakehouses":                       s.listLakehouses,
		"POST /v1/workspaces/{workspace}/lakehouses":                      s.createLakehouse,
		"GET /v1/operations/{id}":                                         s.pollOperation,
		"GET /v1/operations/{id}/result":                                  s.operationResult,
		"/":                                                               func(http.ResponseWriter, *http.Request) *refusal { return errEntityNotFound },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if refused := s.serveREST(w, r, call); refused != nil {
				s.refuseREST(w, refused)
			}
		})
	}
	return s.withFaults(mux, s.refuseREST)
}

func (s *Server) serveREST(w http.ResponseWriter, r *http.Request, call restCall) *refusal {
	caller, err := s.verifyBearer(r, apiAudience)
	switches, workspaceID := s.current(), r.PathValue("workspace")
	switch {
	case errors.Is(err, errTokenExpired):
		return &refusal{http.StatusUnauthorized, "TokenExpired", "Access token has expired, resubmit with a new access token."}
	case err != nil:
		return &refusal{http.StatusUnauthorized, "InvalidToken", "Access token is invalid: " + err.Error() + "."}
	case switches.PublicAPIsOff:
		return &refusal{http.StatusUnauthorized, "Unauthorized", "The caller is not authenticated to access this resource."}
	case s.countDown(&s.switches.RateLimited):
		return errRateLimited
	case workspaceID == "":
	case s.workspaceIndex(workspaceID) < 0:
		return &refusal{http.StatusNotFound, "WorkspaceNotFound", "The provided workspace was not found."}
	case switches.Role == NoRole:
		return errPrivileges
	}
	// Replies are small enough to stay buffered until the handler returns, so
	// the client cannot see this one before its storage token exists.
	if refused := call(w, r); refused != nil {
		return refused
	}
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastRESTCall[caller.clientID] = now
	return nil
}

func (s *Server) refuseREST(w http.ResponseWriter, r *refusal) {
	if r.status == http.StatusTooManyRequests {
		s.setRetryAfter(w)
	}
	retriable := r.status == http.StatusTooManyRequests || r.status >= http.StatusInternalServerError
	writeJSON(w, r.status, restError{uuid.NewString(), r.code, r.message, retriable})
}

func (s *Server) workspaceIndex(id string) int {
	return slices.IndexFunc(s.workspaces, func(w workspace) bool { return strings.EqualFold(w.ID, id) })
}

func (s *Server) listWorkspaces(w http.ResponseWriter, r *http.Request) *refusal {
	visible := s.workspaces
	if s.current().Role == NoRole {
		visible = nil
	}
	return writePage(s, w, r, visible, func(w workspace) string { return w.DisplayName })
}

func (s *Server) getWorkspace(w http.ResponseWriter, r *http.Request) *refusal {
	writeJSON(w, http.StatusOK, struct {
		workspace
		OneLake map[string]string `json:"oneLakeEndpoints"`
	}{
		s.workspaces[s.workspaceIndex(r.PathValue("workspace"))],
		map[string]string{"dfsEndpoint": s.Endpoints.OneLake, "blobEndpoint": s.Endpoints.OneLake},
	})
	return nil
}

func (s *Server) listItems(itemType string) restCall {
	return func(w http.ResponseWriter, r *http.Request) *refusal {
		items := s.itemsOfType(r.PathValue("workspace"), itemType)
		return writePage(s, w, r, items, func(it *item) string { return it.DisplayName })
	}
}

func (s *Server) getConnectionString(w http.ResponseWriter, r *http.Request) *refusal {
	it, ok := s.itemByID(r.PathValue("workspace"), r.PathValue("id"))
	if !ok || it.Type != warehouseType {
		return &refusal{http.StatusNotFound, "ItemNotFound", "The requested item was not found."}
	}
	writeJSON(w, http.StatusOK, map[string]string{"connectionString": it.Properties.ConnectionString})
	return nil
}

func writePage[T any](s *Server, w http.ResponseWriter, r *http.Request, all []T, key func(T) string) *refusal {
	found, next, ok := page(all, key, r.URL.Query().Get("continuationToken"), s.pageSize())
	if !ok {
		return &refusal{http.StatusBadRequest, "InvalidParameter", "The continuation token is invalid."}
	}
	body := struct {
		Value []T    `json:"value"`
		Token string `json:"continuationToken,omitempty"`
		URI   string `json:"continuationUri,omitempty"`
	}{Value: found}
	if next != "" {
		body.Token = url.QueryEscape(next) // Fabric hands it out already encoded
		body.URI = origin(r) + r.URL.EscapedPath() + "?continuationToken=" + body.Token
	}
	writeJSON(w, http.StatusOK, body)
	return nil
}

func origin(r *http.Request) string { return "https://" + r.Host }
