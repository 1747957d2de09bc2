package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
)

// Listen waits on loopback for the browser's return, and gives the address for
// Finish. It calls ready once it listens. A request with the wrong state is
// turned away, and the wait goes on, so that no other page can end the login.
func (l *Login) Listen(ctx context.Context, ready func()) (redirect string, err error) {
	redirects := make(chan string, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+callbackPath, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if !l.answeredBy(r.URL.Query()) {
			http.Error(w, ErrWrongState.Error(), http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintln(w, "hubweave has HubSpot's answer. Close this page, and see the terminal for the result.")
		select {
		case redirects <- r.URL.String():
		default: // the page was reloaded
		}
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second) // for the page to be sent
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}()

	serve := func(host string) error {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(l.app.RedirectPort)))
		if err == nil {
			go func() { _ = server.Serve(listener) }() // it returns when the server closes
		}
		return err
	}
	if err := serve("127.0.0.1"); err != nil {
		return "", &config.Error{Path: "hubspot.oauth.redirect_port", Cause: err.Error(), Fix: "choose a free port, or use --no-browser"}
	}
	_ = serve("::1") // localhost can mean either, and not every machine has IPv6

	ready()
	select {
	case redirect := <-redirects:
		return redirect, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
