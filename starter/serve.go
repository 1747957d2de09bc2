package starter

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
)

func serveCommand() *cli.Command {
	return &cli.Command{
		Name:        "serve",
		Usage:       "stay up and run the syncs on their schedules",
		Description: "It runs Temporal, its Web UI, the worker and the status page, and follows edits to the file. SIGTERM stops it cleanly.",
		Action: connected(func(c *cli.Context, connections *connect.Pool, _ string) error {
			if _, err := connections.Config().HubSpot(); err != nil {
				return err
			}
			if _, err := connections.Config().Serve(); err != nil {
				return err
			}
			if c.Bool("json") {
				slog.SetDefault(slog.New(slog.NewJSONHandler(stderr, nil)))
			}
			return withTemporal(c.Context, connections, toServe, func(t *temporal) (err error) {
				page, stop, err := t.HostPage(t.addresses.NamespaceUI())
				if err != nil {
					return err
				}
				defer func() { err = errors.Join(err, stop()) }()
				ready := sync.OnceValue(func() error { return printAddresses(t, page, c.Bool("json")) })
				return t.Serve(c.Context, func(settings *config.Config) error {
					if err := rememberInForce(settings); err != nil {
						return err
					}
					return ready()
				})
			})
		}),
	}
}

func printAddresses(t *temporal, page string, asJSON bool) error {
	frontend := cmp.Or(t.addresses.Frontend, os.Getenv("TEMPORAL_ADDRESS"))
	if asJSON {
		return printJSON(map[string]string{"temporal": frontend, "temporal_ui": t.addresses.UI, "status_page": page})
	}
	say("Status page:     %s", page)
	say("Temporal:        %s", frontend)
	if t.addresses.UI != "" {
		say("Temporal Web UI: %s", t.addresses.UI)
	}
	say("ready")
	return nil
}
