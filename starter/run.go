package starter

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"
	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/workflows"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a sync now and wait for it; resumes an interrupted run",
		ArgsUsage: "[SYNC]",
		Description: "With no hubweave.yaml, it copies contacts, companies, deals and their associations\n" +
			"from the account of HUBSPOT_TOKEN to hubweave.duckdb.\n\n" + description,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "full", Usage: "read everything, even in incremental mode", DisableDefaultText: true}},
		Action: connected(func(c *cli.Context, connections *connect.Pool, name string) error {
			run := runSync
			if c.Bool("full") {
				run = runInFull
			}
			outcome, err := run(c.Context, connections, name)
			if err != nil {
				return err
			}
			return printRun(outcome, c.Bool("json"))
		}),
	}
}

// runInFull lets a run that has already made its plan end first.
func runInFull(ctx context.Context, connections *connect.Pool, name string) (outcome report.Run, err error) {
	sync, err := runnable(connections, name)
	if err != nil {
		return outcome, err
	}
	wish := report.Full{Root: connections.Spool(), Sync: sync.Name}
	if err := wish.Ask(); err != nil {
		return outcome, err
	}
	if outcome, err = runSync(ctx, connections, name); err != nil || outcome.Error != "" || !wish.Asked() {
		return outcome, err
	}
	note("That run had begun before. A full one follows.")
	return runSync(ctx, connections, name)
}

// runSync starts a run, or joins the open one, and shows its progress until it ends.
func runSync(ctx context.Context, connections *connect.Pool, name string) (outcome report.Run, err error) {
	sync, err := runnable(connections, name)
	if err != nil {
		return outcome, err
	}
	return attend(ctx, connections, sync.Name, "run", func(t *temporal) (client.WorkflowRun, error) {
		if activities.Exclusive(connections.Config(), sync) {
			if err := t.poll(t.Names.ControlQueue()); err != nil {
				return nil, err
			}
		}
		if t.addresses.UI != "" {
			note("Syncing %s to %s. Temporal Web UI: %s", sync.Name, sync.Destination, t.addresses.UI)
		}
		return activities.StartRun(ctx, t.Temporal, t.Names, sync.Name)
	})
}

// attend works on the run that start returns, and shows its progress until it ends.
func attend(ctx context.Context, connections *connect.Pool, name, command string, start func(*temporal) (client.WorkflowRun, error)) (outcome report.Run, err error) {
	err = withTemporal(ctx, connections, forARun, func(t *temporal) error {
		ctx, stop := t.whileServed(ctx)
		defer stop()
		if err := t.CheckAccount(ctx); err != nil {
			return err
		}
		// An open run is joined before it is worked on, or it could end first and another start.
		run, err := start(t)
		if err != nil {
			return fmt.Errorf("start the run: %w", err)
		}
		if !t.served {
			if err := t.PollRuns(ctx, name); err != nil {
				return err
			}
		}
		stopWatching := watch(ctx, t.Service, name)
		err = run.Get(ctx, &outcome)
		outcome, err = workflows.Outcome(outcome, err)
		stopWatching(outcome.Status == report.Succeeded)
		switch {
		case err == nil || ctx.Err() == nil:
			return err
		case errors.Is(context.Cause(ctx), errServeStopped):
			return fmt.Errorf("%w; start it again, or `hubweave %s` goes on from here", errServeStopped, command)
		case t.served:
			return errors.New("interrupted; the run goes on in `hubweave serve`")
		}
		return fmt.Errorf("interrupted; `hubweave %s` goes on from here", command)
	})
	return outcome, err
}

// runnable returns a sync if all the settings that it needs are there.
func runnable(connections *connect.Pool, name string) (config.Sync, error) {
	settings := connections.Config()
	sync, err := settings.Sync(name)
	if err != nil {
		return sync, err
	}
	if standing, _ := report.StandingOf(connections.Spool(), sync.Name); standing.Archived { // the run reports an unreadable one
		return sync, activities.ArchivedError(sync.Name)
	}
	if _, err := settings.HubSpot(); err != nil {
		return sync, err
	}
	_, err = settings.Destination(sync.Destination)
	return sync, err
}
