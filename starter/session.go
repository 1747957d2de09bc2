package starter

import (
	"errors"
	"io/fs"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/push/file"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/duckdb"
	"github.com/hubweave/hubweave/worker"
)

// hubspotOptions is a variable so that tests can shorten the client's delays.
var hubspotOptions = hubspot.Options{UserAgent: "hubweave/" + worker.Version()}

// loadConfig reads the file that --config names, or else hubweave.yaml or, without one, the defaults.
func loadConfig(c *cli.Context) (*config.Config, error) {
	if c.IsSet("config") {
		return config.Load(c.String("config"))
	}
	settings, err := config.Load(config.FileName)
	if !errors.Is(err, fs.ErrNotExist) {
		return settings, err
	}
	if settings, err = config.Default("."); err != nil {
		return nil, err
	}
	// With no token and nothing from an earlier run, this is the wrong folder.
	if _, err := settings.HubSpot(); err != nil && missing(settings.StateDir()) && missing("hubweave.duckdb") {
		return nil, &config.Error{Cause: "there is no " + config.FileName + " here, and HUBSPOT_TOKEN is not set",
			Fix: "change to its folder or name it with --config; or start with `hubweave init` or `hubweave demo`"}
	}
	return settings, nil
}

// connected makes a command's action of a function that takes the
// configuration's connections and the command's argument.
func connected(action func(c *cli.Context, connections *connect.Pool, argument string) error) cli.ActionFunc {
	return connectedBy(loadConfig, action)
}

func connectedBy(load func(*cli.Context) (*config.Config, error), action func(*cli.Context, *connect.Pool, string) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		arg, err := argument(c)
		if err != nil {
			return err
		}
		settings, err := load(c)
		if err != nil {
			return err
		}
		connections := connectTo(settings)
		return errors.Join(action(c, connections, arg), connections.Close())
	}
}

func connectTo(settings *config.Config) *connect.Pool {
	return connect.NewPool(settings, connect.Options{
		HubSpot:  hubspotOptions,
		ReadFile: file.Read,
		DuckDB:   func(path string) (warehouse.Engine, error) { return duckdb.New(duckdb.Options{Path: path}) },
	})
}

// planRequest joins the named sync to HubSpot and to its destination, for a command that needs no Temporal.
func planRequest(connections *connect.Pool, name string) (request plan.Request, err error) {
	if request.Sync, err = connections.Config().Sync(name); err != nil {
		return request, err
	}
	account, err := connections.HubSpot()
	if err != nil {
		return request, err
	}
	request.HubSpot = account.Client
	request.Warehouse, err = connections.Warehouse(request.Sync.Destination)
	return request, err
}
