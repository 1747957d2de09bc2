package starter

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/spool"
)

// inForce is as much of the last good configuration as `status`, `history` and the signals need while the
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

// connectedInForce is connected for a command that can go by the last good configuration. Invalid says why it has to, or is nil.
func connectedInForce(action func(c *cli.Context, connections *connect.Pool, argument string, invalid error) error) cli.ActionFunc {
	var invalid error
	return connectedBy(func(c *cli.Context) (settings *config.Config, err error) {
		if settings, invalid = loadConfig(c); invalid == nil {
			return settings, nil
		}
		if settings, err = recallInForce(cmp.Or(c.String("config"), config.FileName)); err != nil {
			return nil, invalid
		}
		return settings, nil
	}, func(c *cli.Context, connections *connect.Pool, argument string) error {
		return action(c, connections, argument, invalid)
	})
}
