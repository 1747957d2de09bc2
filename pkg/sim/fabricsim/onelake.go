package fabricsim

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

var (
	errLakeForbidden = &refusal{http.StatusForbidden, "Forbidden", "User is not authorized to perform current operation."}
	errFriendlyName  = &refusal{http.StatusBadRequest, "FriendlyNameSupportDisabled", "WorkspaceId and ArtifactId should be valid Guids."}
	errManagedPath   = &refusal{http.StatusBadRequest, "OperationNotAllowedOnThePath", "The operation is not allowed on a folder that Fabric manages."}
	errLakeOperation = &refusal{http.StatusBadRequest, "UnsupportedOperation", "OneLake does not support this operation."}
	errLakeParameter = &refusal{http.StatusBadRequest, "InvalidQueryParameterValue", "The value of a query parameter is invalid."}
)

// lakePath is a place in OneLake: a workspace, an item, and what lies below.
type lakePath []string

func (p lakePath) String() string { return path.Join(p...) }

// managed reports whether only Fabric may create or delete p.
func (p lakePath) managed() bool { return len(p) < 4 || p[2] != "Files" && p[2] != "Tables" }

// locate checks a path of the form workspace/item/... and finds its item.
func (s *Server) locate(text string) (lakePath, *item, *refusal) {
	p := lakePath(strings.Split(text, "/"))
	switch {
	case len(p) < 2:
		return nil, nil, errManagedPath
	case !isGUID(p[0]) || !isGUID(p[1]):
		return nil, nil, errFriendlyName
	case !fs.ValidPath(text) || strings.ContainsAny(text, "\\\x00"):
		return nil, nil, &refusal{http.StatusBadRequest, "InvalidResourceName", "The specified resource name is invalid."}
	}
	it, ok := s.itemByID(p[0], p[1])
	if !ok {
		return nil, nil, &refusal{http.StatusNotFound, "ArtifactNotFound", "The workspace or the item was not found."}
	}
	p[0], p[1] = it.WorkspaceID, it.ID
	return p, it, nil
}

func (s *Server) oneLake() http.Handler {
	return s.withFaults(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var refused *refusal
		switch err := s.serveLake(w, r); {
		case err == nil:
		case errors.As(err, &refused):
			s.refuseLake(w, refused)
		case errors.Is(err, fs.ErrNotExist):
			s.refuseLake(w, pathNotFound(r))
		default:
			s.refuseLake(w, internalError(err))
		}
	}), s.refuseLake)
}

func pathNotFound(r *http.Request) *refusal {
	if r.Method == http.MethodHead { // clients send it to the Blob API, which has its own codes
		return &refusal{http.StatusNotFound, "BlobNotFound", "The specified blob does not exist."}
	}
	return &refusal{http.StatusNotFound, "PathNotFound", "The specified path does not exist."}
}

func (s *Server) refuseLake(w http.ResponseWriter, r *refusal) {
	if r.status == http.StatusTooManyRequests {
		s.setRetryAfter(w)
	}
	w.Header().Set("x-ms-error-code", r.code)
	writeJSON(w, r.status, map[string]map[string]string{"error": {"code": r.code, "message": r.message}})
}

// admitToLake decides whether the request may proceed, and on which path.
func (s *Server) admitToLake(r *http.Request) (lakePath, *refusal) {
	target := strings.TrimPrefix(r.URL.Path, "/")
	if query := r.URL.Query(); query.Get("resource") == "filesystem" && query.Get("directory") != "" {
		target += "/" + query.Get("directory")
	}
	_, err := s.verifyBearer(r, storageAudience)
	switch switches := s.current(); {
	case err != nil:
		return nil, &refusal{http.StatusUnauthorized, "Unauthorized", "Authentication failed: " + err.Error() + "."}
	case switches.ExternalAppsOff, switches.Role != Contributor, strings.HasSuffix(target, "/"):
		return nil, errLakeForbidden
	case switches.Paused:
		return nil, errCapacityPaused
	}
	p, it, refused := s.locate(target)
	switch {
	case refused != nil:
		return nil, refused
	case s.countDown(&it.refusals):
		return nil, &refusal{http.StatusBadRequest, "BadRequest", "The item is not ready."}
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
	case p.managed():
		return nil, errManagedPath
	}
	return p, nil
}

func (s *Server) serveLake(w http.ResponseWriter, r *http.Request) error {
	p, refused := s.admitToLake(r)
	if refused != nil {
		return refused
	}
	query := r.URL.Query()
	var err error
	status := http.StatusOK
	switch r.Method + " " + query.Get("resource") + query.Get("action") {
	case "GET filesystem":
		return s.listPaths(w, r, p)
	case "HEAD ":
		return s.describePath(w, p)
	case "PUT file":
		status, err = http.StatusCreated, s.lake.create(p, r.Header.Get("If-None-Match") != "*")
	case "PUT directory":
		status, err = http.StatusCreated, s.lake.makeFolder(p)
	case "PATCH append":
		status, err = http.StatusAccepted, s.appendData(r, p)
	case "PATCH flush":
		err = s.flushData(r, p)
	case "DELETE ":
		err = s.lake.remove(p, query.Get("recursive") == "true")
	default:
		err = errLakeOperation
	}
	if err == nil {
		w.WriteHeader(status)
	}
	return err
}

func position(r *http.Request) (int64, error) {
	n, err := strconv.ParseInt(r.URL.Query().Get("position"), 10, 64)
	if err != nil || n < 0 {
		return 0, errLakeParameter
	}
	return n, nil
}

func (s *Server) appendData(r *http.Request, p lakePath) error {
	at, err := position(r)
	if err != nil {
		return err
	}
	if r.ContentLength <= 0 {
		return &refusal{http.StatusBadRequest, "InvalidHeaderValue", "An append needs a Content-Length above zero."}
	}
	if r.URL.Query().Get("flush") == "true" {
		return errLakeOperation
	}
	return s.lake.append(p, at, r.Body)
}

func (s *Server) flushData(r *http.Request, p lakePath) error {
	size, err := position(r)
	if err != nil {
		return err
	}
	if r.ContentLength != 0 {
		return &refusal{http.StatusBadRequest, "ContentLengthMustBeZero", "A flush has no body."}
	}
	return s.lake.flush(p, size)
}

func etag(info fs.FileInfo) string { return fmt.Sprintf("0x%X", info.ModTime().UnixNano()) }

func (s *Server) describePath(w http.ResponseWriter, p lakePath) error {
	info, err := s.lake.stat(p)
	if err != nil {
		return err
	}
	h := w.Header()
	h.Set("ETag", strconv.Quote(etag(info)))
	h.Set("Last-Modified", info.ModTime().UTC().Format(http.TimeFormat))
	if info.IsDir() {
		h.Set("x-ms-resource-type", "directory")
		h.Set("x-ms-meta-hdi_isfolder", "true")
		h.Set("Content-Length", "0")
	} else {
		h.Set("x-ms-resource-type", "file")
		h.Set("Content-Length", strconv.FormatInt(info.Size(), 10))
	}
	return nil
}

// listedPath is an entry of a listing, in which every value is a string.
type listedPath struct {
	Name          string `json:"name"`
	IsDirectory   string `json:"isDirectory,omitempty"`
	ContentLength string `json:"contentLength"`
	LastModified  string `json:"lastModified"`
	ETag          string `json:"etag"`
}

func (s *Server) listPaths(w http.ResponseWriter, r *http.Request, p lakePath) error {
	query := r.URL.Query()
	var paths []listedPath
	err := s.lake.walk(p.String(), query.Get("recursive") == "true", func(name string, info fs.FileInfo) {
		entry := listedPath{
			Name:          strings.TrimPrefix(name, p[0]+"/"),
			ContentLength: strconv.FormatInt(info.Size(), 10),
			LastModified:  info.ModTime().UTC().Format(http.TimeFormat),
			ETag:          etag(info),
		}
		if info.IsDir() {
			entry.IsDirectory, entry.ContentLength = "true", "0"
		}
		paths = append(paths, entry)
	})
	if err != nil {
		return err
	}
	slices.SortFunc(paths, func(a, b listedPath) int { return strings.Compare(a.Name, b.Name) })
	size := s.pageSize()
	if limit, err := strconv.Atoi(query.Get("maxResults")); err == nil && limit > 0 {
		size = min(size, limit)
	}
	found, next, ok := page(paths, func(p listedPath) string { return p.Name }, query.Get("continuation"), size)
	if !ok {
		return errLakeParameter
	}
	if next != "" {
		w.Header().Set("x-ms-continuation", next)
	}
	writeJSON(w, http.StatusOK, map[string][]listedPath{"paths": found})
	return nil
}
