package starter

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"
	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/embedded"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/duckdb"
	"github.com/hubweave/hubweave/worker"
)

// hubspotOptions is a variable so that tests can shorten the client's delays.
var hubspotOptions = hubspot.Options{UserAgent: "hubweave/" + version()}

// loadConfig reads the file that --config names, or else hubweave.yaml or, without one, the defaults.
func loadConfig(c *cli.Context) (*config.Config, error) {
	if c.IsSet("config") {
		return config.Load(c.String("config"))
	}
	settings, err := config.Load(config.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return config.Default(".")
	}
	return settings, err
}

// connected makes a command's action of a function that takes the
// configuration's connections and the command's argument.
func connected(action func(c *cli.Context, connections *connect.Pool, argument string) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		arg, err := argument(c)
		if err != nil {
			return err
		}
		settings, err := loadConfig(c)
		if err != nil {
			return err
		}
		connections := connectTo(settings)
		return errors.Join(action(c, connections, arg), connections.Close())
	}
}

func connectTo(settings *config.Config) *connect.Pool {
	return connect.NewPool(settings, connect.Options{
		HubSpot: hubspotOptions,
		DuckDB:  func(path string) (warehouse.Engine, error) { return duckdb.New(duckdb.Options{Path: path}) },
	})
}

// temporal is a connection to Temporal, and the embedded server if this process started it.
type temporal struct {
	client.Client
	server *embedded.Server
}

// openTemporal connects to the cluster that the environment names, or else
// starts the embedded server.
func openTemporal(ctx context.Context, settings *config.Config) (*temporal, error) {
	// Commands report failures themselves, in the user's terms.
	quiet := slog.New(slog.DiscardHandler)
	if worker.ClusterNamed() {
		c, err := worker.DialCluster(ctx, quiet)
		return &temporal{Client: c}, err
	}
	server, err := startEmbedded(ctx, settings)
	if err != nil {
		return nil, err
	}
	c, err := worker.Dial(ctx, client.Options{HostPort: server.Frontend, Namespace: embedded.Namespace}, quiet)
	if err != nil {
		return nil, errors.Join(err, server.Stop())
	}
	return &temporal{c, server}, nil
}

func startEmbedded(ctx context.Context, settings *config.Config) (*embedded.Server, error) {
	options := embedded.Options{Dir: filepath.Join(settings.StateDir(), "temporal"), UI: true}
	for told := false; ; told = true {
		server, err := embedded.Start(ctx, options)
		if locked := (*embedded.LockedError)(nil); !errors.As(err, &locked) {
			return server, err
		}
		if !told {
			note("Waiting for another hubweave command to finish with %s", settings.StateDir())
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (t *temporal) close() error {
	t.Close()
	if t.server == nil {
		return nil
	}
	return t.server.Stop()
}
