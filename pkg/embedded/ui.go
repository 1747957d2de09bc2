package embedded

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	ui "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"

	"github.com/hubweave/hubweave/pkg/web"
)

func (s *Server) startUI(ctx context.Context, port int) error {
	cfg := &uiconfig.Config{
		Host:                 loopback,
		TemporalGRPCAddress:  s.Frontend,
		DefaultNamespace:     Namespace,
		EnableUI:             true,
		HideLogs:             true,
		BatchActionsDisabled: true,
		CORS:                 uiconfig.CORS{CookieInsecure: true},
		// These two are all that would reach beyond this machine.
		DisableNewsFetch:   true,
		NotifyOnNewVersion: false,
	}
	server := ui.NewServer(uioptions.WithConfigProvider(cfg))
	// The UI ends the process if it cannot listen, and takes no listener. So it
	// gets a port that nobody competes for, behind a proxy on the preferred one.
	ports, err := freePorts(0)
	if err != nil {
		return err
	}
	cfg.Port = ports[0]
	stopped := make(chan error, 1)
	go func() { stopped <- server.Start() }()
	s.closers = append(s.closers, func() error {
		server.Stop()
		return <-stopped
	})
	if err := s.proxyUI(port, cfg.Port); err != nil {
		return err
	}
	return waitFor(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address(cfg.Port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (s *Server) proxyUI(preferred, to int) error {
	listener, err := listen(preferred)
	if err != nil {
		return err
	}
	handler := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address(to)})
	handler.ErrorLog = log.New(io.Discard, "", 0) // a closed tab cuts long polls
	proxy := &http.Server{Handler: web.Guard(handler, true, func() string { return "" }), ReadHeaderTimeout: time.Minute}
	go func() { _ = proxy.Serve(listener) }() // it ends with Close
	s.closers = append(s.closers, proxy.Close)
	s.UI = "http://" + listener.Addr().String()
	return nil
}
