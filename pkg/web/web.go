// Package web is the status page. It is rendered on the server, and works
// without its one script, which only keeps it fresh and copies the query.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"time"

	"github.com/hubweave/hubweave/pkg/report"
)

// Service is what the page shows and controls.
type Service interface {
	Overview(ctx context.Context) (Overview, error)
	Details(ctx context.Context, name string) (Details, error)
	// Signal returns once the sync or push has obeyed.
	Signal(ctx context.Context, name, signal string) error
}

// ErrUnknown is a Service's answer to a name that it does not have.
var ErrUnknown = errors.New("there is no such page, sync or push")

var (
	//go:embed static
	static embed.FS
	//go:embed templates
	templates embed.FS

	pages = template.Must(template.New("").Funcs(template.FuncMap{
		"thousands": report.Thousands,
		"count":     func(n int) string { return report.Thousands(int64(n)) },
		"clock":     report.Clock,
		"distance":  report.Distance,
		"age":       func(at time.Time) string { return report.Roughly(time.Since(at)) },
	}).ParseFS(templates, "templates/*.html"))
)

// patience bounds the wait for Temporal and the spool.
const patience = 20 * time.Second

// New returns the page, which must be put behind Guard.
func New(service Service) http.Handler {
	s, mux := site{service}, http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(static))
	mux.Handle("GET /{$}", page(s.overview))
	mux.Handle("GET /syncs/{name}", page(s.details))
	mux.Handle("GET /syncs/{name}/{signal}", page(s.confirm))
	mux.Handle("POST /syncs/{name}/{signal}", page(s.signal))
	mux.Handle("/", page(func(http.ResponseWriter, *http.Request) error { return ErrUnknown }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		mux.ServeHTTP(w, r.WithContext(ctx))
	})
}

// page is a handler whose error becomes a page of its own.
type page func(http.ResponseWriter, *http.Request) error

func (p page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err, status := p(w, r), http.StatusInternalServerError
	if errors.Is(err, ErrUnknown) {
		status = http.StatusNotFound
	} else if err != nil && r.Context().Err() != nil {
		err = errors.New("no answer has come from Temporal or a worker yet; if you pressed a button, it may still take effect")
	}
	if err != nil {
		_ = render(w, status, "error.html", err.Error()) // the reader has gone
	}
}

func render[T any](w http.ResponseWriter, status int, name string, data T) error {
	var html bytes.Buffer
	if err := pages.ExecuteTemplate(&html, name, data); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w)
	return nil
}

type site struct{ Service }

func (s site) overview(w http.ResponseWriter, r *http.Request) error {
	overview, err := s.Overview(r.Context())
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "overview.html", overview)
}

func (s site) details(w http.ResponseWriter, r *http.Request) error {
	details, err := s.Details(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "details.html", details)
}

func (s site) confirm(w http.ResponseWriter, r *http.Request) error {
	details, err := s.Details(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	asked := details.action(r.PathValue("signal"))
	if asked.Warning == "" {
		return ErrUnknown
	}
	return render(w, http.StatusOK, "confirm.html", struct {
		Details
		Action Action
	}{details, asked})
}

func (s site) signal(w http.ResponseWriter, r *http.Request) error {
	job := Job{Sync: report.Sync{Sync: r.PathValue("name")}}
	asked := job.action(r.PathValue("signal"))
	if asked.Label == "" {
		return ErrUnknown
	}
	if err := s.Signal(r.Context(), job.Sync.Sync, asked.Signal); err != nil {
		return err
	}
	http.Redirect(w, r, job.Path(), http.StatusSeeOther)
	return nil
}
