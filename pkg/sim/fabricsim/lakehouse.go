package fabricsim

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

var lakehouseName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,122}$`)

// operation is the creation of a Lakehouse that was answered with 202. It
// moves on one step each time it is polled.
type operation struct {
	item  *item
	steps []string // the present status, then those to come
}

func (s *Server) createLakehouse(w http.ResponseWriter, r *http.Request) *refusal {
	var body struct {
		DisplayName string `json:"displayName"`
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return &refusal{http.StatusUnsupportedMediaType, "UnsupportedMediaType", "The body must be application/json."}
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil || !lakehouseName.MatchString(body.DisplayName) {
		return &refusal{http.StatusBadRequest, "InvalidInput", "The request has no valid displayName."}
	}
	switches := s.current()
	if refused := refuseCreation(switches); refused != nil {
		return refused
	}
	it := newItem(strings.ToLower(r.PathValue("workspace")), lakehouseType, body.DisplayName)
	it.refusals = switches.NewLakehouseRefusals
	if refused := s.reserveName(it); refused != nil {
		return refused
	}

	if !switches.CreateAsync {
		if err := s.addItem(it); err != nil {
			return internalError(err)
		}
		writeJSON(w, http.StatusCreated, it)
		return nil
	}
	id, outcome := uuid.NewString(), "Succeeded"
	if switches.CreateFails {
		outcome = "Failed"
	}
	s.creating.Lock()
	s.operations[id] = &operation{it, []string{"NotStarted", "Running", outcome}}
	s.creating.Unlock()
	w.Header().Set("Location", origin(r)+"/v1/operations/"+id)
	w.Header().Set("x-ms-operation-id", id)
	s.setRetryAfter(w)
	w.WriteHeader(http.StatusAccepted)
	return nil
}

func refuseCreation(switches Switches) *refusal {
	const message = "The item could not be created."
	switch code := switches.LakehouseRefusal; {
	case switches.Role != Contributor, code == errPrivileges.code:
		return errPrivileges
	case switches.Paused:
		return errCapacityPaused
	case switches.Throttled:
		return &refusal{http.StatusTooManyRequests, "CapacityLimitExceeded", "The capacity has exceeded its limits."}
	case strings.HasPrefix(code, "ItemDisplayName"):
		return &refusal{http.StatusConflict, code, message}
	case code != "":
		return &refusal{http.StatusBadRequest, code, message}
	}
	return nil
}

func (s *Server) reserveName(it *item) *refusal {
	s.creating.Lock()
	defer s.creating.Unlock()
	sameName := func(other *item) bool { return strings.EqualFold(other.DisplayName, it.DisplayName) }
	key := it.WorkspaceID + "/" + strings.ToLower(it.DisplayName)
	switch {
	case len(s.itemsWhere(it.WorkspaceID, sameName)) > 0:
		return &refusal{http.StatusConflict, "ItemDisplayNameAlreadyInUse", "Requested '" + it.DisplayName + "' is already in use."}
	case s.reservedNames[key]:
		return &refusal{http.StatusConflict, "ItemDisplayNameNotAvailableYet", "Requested '" + it.DisplayName + "' is not available yet."}
	}
	s.reservedNames[key] = true
	return nil
}

// advance moves op on by a step. The caller holds s.creating.
func (s *Server) advance(op *operation) error {
	if len(op.steps) == 1 {
		return nil
	}
	op.steps = op.steps[1:]
	if op.steps[0] != "Succeeded" {
		return nil
	}
	return s.addItem(op.item)
}

// advanceOperations lets creations finish for a client that lost its 202 and
// can only watch the list.
func (s *Server) advanceOperations() error {
	s.creating.Lock()
	defer s.creating.Unlock()
	for _, op := range s.operations {
		if err := s.advance(op); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) listLakehouses(w http.ResponseWriter, r *http.Request) *refusal {
	if err := s.advanceOperations(); err != nil {
		return internalError(err)
	}
	return s.listItems(lakehouseType)(w, r)
}

func (s *Server) pollOperation(w http.ResponseWriter, r *http.Request) *refusal {
	s.creating.Lock()
	defer s.creating.Unlock()
	op, ok := s.operations[r.PathValue("id")]
	if !ok {
		return errEntityNotFound
	}
	if err := s.advance(op); err != nil {
		return internalError(err)
	}
	state := struct {
		Status string     `json:"status"`
		Error  *restError `json:"error"`
	}{Status: op.steps[0]}
	switch state.Status {
	case "Succeeded":
		w.Header().Set("Location", origin(r)+r.URL.Path+"/result")
	case "Failed":
		state.Error = &restError{RequestID: uuid.NewString(), ErrorCode: "UnknownError", Message: "The item could not be created."}
	default:
		w.Header().Set("Location", origin(r)+r.URL.Path)
		s.setRetryAfter(w)
	}
	writeJSON(w, http.StatusOK, state)
	return nil
}

func (s *Server) operationResult(w http.ResponseWriter, r *http.Request) *refusal {
	s.creating.Lock()
	defer s.creating.Unlock()
	op, ok := s.operations[r.PathValue("id")]
	if !ok {
		return errEntityNotFound
	}
	if op.steps[0] != "Succeeded" {
		return &refusal{http.StatusBadRequest, "OperationNotSucceeded", "The operation has not succeeded."}
	}
	writeJSON(w, http.StatusOK, op.item)
	return nil
}
