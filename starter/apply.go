package starter

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/connect"
)

const notServing = "Schedules run only while `hubweave serve` does, and it is not running."

func applyCommand() *cli.Command {
	return &cli.Command{
		Name:  "apply",
		Usage: "bring the schedules in line with the file (serve does so by itself)",
		Flags: []cli.Flag{&cli.StringFlag{Name: "restore", Usage: "revive the archived `SYNC`"}},
		Action: connected(func(c *cli.Context, connections *connect.Pool, _ string) error {
			restore := c.String("restore")
			if restore != "" {
				sync, err := connections.Config().Job(restore)
				if err != nil {
					return err
				}
				restore = sync.Name
			}
			return withTemporal(c.Context, connections, briefly, func(t *temporal) error {
				if err := t.CheckAccount(c.Context); err != nil {
					return err
				}
				if err := t.poll(t.Names.ControlQueue()); err != nil {
					return err
				}
				changes, err := t.ApplyAll(c.Context, restore)
				if err != nil {
					return err
				}
				if t.unattended() {
					note(notServing)
				}
				return printChanges(changes, c.Bool("json"))
			})
		}),
	}
}

func printChanges(changes []activities.Change, asJSON bool) error {
	if asJSON {
		if err := printJSON(map[string][]activities.Change{"changes": changes}); err != nil {
			return err
		}
	} else {
		for _, change := range changes {
			say("%s: %s%s", change.Sync, change.Action, describeChange(change))
			for _, notice := range change.Notices {
				say("  Note: %s", notice)
			}
		}
	}
	if slices.ContainsFunc(changes, func(c activities.Change) bool { return c.Action == activities.Refused }) {
		return cli.Exit("", exitUsage)
	}
	return nil
}

func describeChange(change activities.Change) string {
	switch change.Action {
	case activities.Refused:
		return ": " + change.Error
	case activities.Removed:
		return "; its tables stay"
	case activities.Skipped:
		return "; `hubweave apply --restore " + change.Sync + "` revives it"
	}
	text := ", " + change.Schedule
	if change.Was != "" {
		text += " (was " + change.Was + ")"
	}
	if change.Paused {
		text += ", paused"
	}
	if change.Started {
		text += ", with a run now"
	}
	return text
}
