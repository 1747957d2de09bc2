package embedded

import (
	"context"
	"net"

	ui "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"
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
	// The UI ends the process if it cannot listen, so its port is chosen last.
	ports, err := freePorts(port)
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
	s.UI = "http://" + address(cfg.Port)
	return waitFor(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address(cfg.Port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
