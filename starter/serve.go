package starter

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/spool"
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

// inForce is as much of the last good configuration as `status` needs while the
// file is invalid. It has no secret.
type inForce struct {
	Name  string        `json:"name"`
	Spool string        `json:"spool"`
	Syncs []syncInForce `json:"syncs"`
}

type syncInForce struct {
	Name         string    `json:"name"`
	Start        time.Time `json:"start,omitzero"`
	StaleSeconds int64     `json:"stale_seconds"`
}

const inForceFile = "in-force.json"

func rememberInForce(settings *config.Config) error {
	if settings.Spool.Azure != nil { // which cannot be read without a secret
		return spool.Open(settings.StateDir()).Remove(inForceFile)
	}
	kept := inForce{Name: settings.Name, Spool: settings.Spool.Path}
	for _, s := range settings.Jobs() {
		kept.Syncs = append(kept.Syncs, syncInForce{s.Name, s.Schedule.Start, int64(s.StaleAfter / time.Second)})
	}
	return spool.Put(spool.Open(settings.StateDir()), inForceFile, kept)
}

// recallInForce returns that much for a file that does not load.
func recallInForce(file string) (*config.Config, error) {
	settings := &config.Config{File: file, Dir: filepath.Dir(file)}
	kept, err := spool.Get[inForce](spool.Open(settings.StateDir()), inForceFile)
	settings.Name, settings.Spool.Path = kept.Name, kept.Spool
	for _, s := range kept.Syncs {
		settings.Syncs = append(settings.Syncs, config.Sync{Name: s.Name, Schedule: config.Schedule{Start: s.Start},
			StaleAfter: time.Duration(s.StaleSeconds) * time.Second})
	}
	return settings, err
}
