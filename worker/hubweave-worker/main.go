// Command hubweave-worker runs a configuration's syncs for the Temporal cluster
// that the TEMPORAL_* settings name. It has no DuckDB and no Temporal server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/worker"
)

var (
	file      = flag.String("config", config.FileName, "the configuration `file`")
	listen    = flag.String("listen", "", "serve /healthz, /readyz and /metrics on this `address`, such as :9090")
	page      = flag.Bool("status-page", false, "serve the status page, as serve.listen and serve.password in the file say")
	logFormat = flag.String("log-format", "json", "json or text")
	version   = flag.Bool("version", false, "print the version")
)

func main() {
	flag.Parse()
	handler := map[string]slog.Handler{"json": slog.NewJSONHandler(os.Stderr, nil), "text": slog.NewTextHandler(os.Stderr, nil)}[*logFormat]
	switch {
	case *version:
		fmt.Println("hubweave-worker version", worker.Version())
		return
	case handler == nil || flag.NArg() > 0:
		flag.Usage()
		os.Exit(2)
	}
	slog.SetDefault(slog.New(handler))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := work(ctx)
	if err == nil || ctx.Err() != nil {
		slog.Info("Stopped.")
		return
	}
	slog.Error(err.Error())
	if errors.As(err, new(*config.Error)) {
		os.Exit(2)
	}
	os.Exit(1)
}

func work(ctx context.Context) (err error) {
	settings, err := config.Load(*file)
	if err != nil {
		return err
	}
	if _, err := settings.HubSpot(); err != nil {
		return err
	}
	temporal, err := worker.DialCluster(ctx, slog.Default())
	if err != nil {
		return err
	}
	defer temporal.Close()
	connections := connect.NewPool(settings, connect.Options{HubSpot: hubspot.Options{UserAgent: "hubweave/" + worker.Version()}})
	defer func() { err = errors.Join(err, connections.Close()) }()
	service := worker.New(temporal, connections)
	defer service.Stop()
	if err := service.Join(ctx); err != nil {
		return err
	}
	if *listen != "" {
		listener, err := net.Listen("tcp", *listen)
		if err != nil {
			return fmt.Errorf("%w; give --listen another address", err)
		}
		defer worker.Host(listener, service.Monitor())() //nolint:errcheck // the process is ending
		slog.Info("Serving health and metrics.", "address", listener.Addr().String())
	}
	if *page {
		address, stop, err := service.HostPage("")
		if err != nil {
			return err
		}
		defer stop() //nolint:errcheck // the process is ending
		slog.Info("Serving the status page.", "url", address)
	}
	return service.Serve(ctx, func(*config.Config) error {
		slog.Info("Ready.", "name", settings.Name, "version", worker.Version())
		return nil
	})
}
