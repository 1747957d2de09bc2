package starter

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"
	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/worker"
	"github.com/hubweave/hubweave/workflows"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a sync now and wait for it; resumes an interrupted run",
		ArgsUsage: "[SYNC]",
		Description: "With no hubweave.yaml, it copies contacts, companies, deals and their associations\n" +
			"from the account of HUBSPOT_TOKEN to hubweave.duckdb.\n\n" + description,
		Action: connected(func(c *cli.Context, connections *connect.Pool, name string) error {
			outcome, err := runSync(c.Context, connections, name)
			if err != nil {
				return err
			}
			return printRun(outcome, c.Bool("json"))
		}),
	}
}

var errInterrupted = errors.New("interrupted; `hubweave run` goes on from here")

// runSync starts a run, or joins the open one, and shows its progress until it ends.
func runSync(ctx context.Context, connections *connect.Pool, name string) (outcome report.Run, err error) {
	settings := connections.Config()
	sync, err := runnable(settings, name)
	if err != nil {
		return outcome, err
	}
	temporal, err := openTemporal(ctx, settings)
	if err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, temporal.close()) }()
	stop, err := worker.Start(temporal.Client, connections, sync.Name)
	if err != nil {
		return outcome, err
	}
	defer stop()

	run, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID:            workflows.RunID(settings.Name, sync.Name),
		TaskQueue:     workflows.TaskQueue(settings.Name, sync.Name),
		StaticSummary: fmt.Sprintf("Sync %s to %s", sync.Name, sync.Destination),
	}, workflows.Run, workflows.RunInput{Sync: sync.Name})
	if err != nil {
		return outcome, fmt.Errorf("start the run: %w", err)
	}

	if temporal.server != nil {
		note("Syncing %s to %s. Temporal Web UI: %s", sync.Name, sync.Destination, temporal.server.UI)
	}
	stopWatching := watch(ctx, temporal, run.GetID(), connections.Spool().Runs(sync.Name))
	err = run.Get(ctx, &outcome)
	outcome, err = workflows.Outcome(outcome, err)
	stopWatching(outcome.Status == report.Succeeded)
	if err != nil && ctx.Err() != nil {
		return outcome, errInterrupted
	}
	return outcome, err
}

// runnable returns a sync if all the settings that it needs are there.
func runnable(settings *config.Config, name string) (config.Sync, error) {
	sync, err := settings.Sync(name)
	if err != nil {
		return sync, err
	}
	if _, err := settings.HubSpot(); err != nil {
		return sync, err
	}
	_, err = settings.Destination(sync.Destination)
	return sync, err
}
