// Command hubweave-worker runs a configuration's syncs for the Temporal cluster
// that the TEMPORAL_* settings name. It has no DuckDB and no Temporal server.
package main

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/worker"
)

func main() {
	file := flag.String("config", config.FileName, "the configuration `file`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := work(ctx, *file)
	stop()
	if err != nil {
		slog.Error(err.Error())
		os.Exit(1)
	}
}

func work(ctx context.Context, file string) (err error) {
	settings, err := config.Load(file)
	if err != nil {
		return err
	}
	temporal, err := worker.DialCluster(ctx, slog.Default())
	if err != nil {
		return err
	}
	defer temporal.Close()
	connections := connect.NewPool(settings, connect.Options{})
	defer func() { err = errors.Join(err, connections.Close()) }()

	service := worker.New(temporal, connections)
	defer service.Stop()
	return service.Serve(ctx, func(*config.Config) error { return nil })
}
