package fabricsim

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
)

// refusal is an HTTP error, which REST and OneLake each send in their own shape.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string { return r.code + ": " + r.message }

var errCapacityPaused = &refusal{http.StatusNotFound, "CapacityNotActive", "The capacity is not active."}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has left
}

func (s *Server) setRetryAfter(w http.ResponseWriter) {
	w.Header().Set("Retry-After", strconv.Itoa(s.current().RetryAfterSeconds))
}

// cursorPrefix puts "+" and "/" into the base64 of every cursor, so that a
// client which encodes one twice, or not at all, is found out.
const cursorPrefix = "\xfb\xef\xff"

// page returns up to size items whose keys, which ascend, come after the
// cursor, and the cursor of the next page if there is one.
func page[T any](items []T, key func(T) string, cursor string, size int) (found []T, next string, ok bool) {
	decoded, err := base64.StdEncoding.DecodeString(cursor)
	after, marked := strings.CutPrefix(string(decoded), cursorPrefix)
	if cursor != "" && (err != nil || !marked) {
		return nil, "", false
	}
	found = []T{}
	for _, item := range items {
		if key(item) <= after {
			continue
		}
		if len(found) == size {
			return found, base64.StdEncoding.EncodeToString([]byte(cursorPrefix + key(found[size-1]))), true
		}
		found = append(found, item)
	}
	return found, "", true
}

func (s *Server) pageSize() int { return cmp.Or(s.current().PageSize, 100) }

func internalError(err error) *refusal {
	return &refusal{http.StatusInternalServerError, "InternalError", err.Error()}
}
