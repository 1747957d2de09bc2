package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/push"
	"github.com/hubweave/hubweave/pkg/report"
)

// Finish completes a run's report, saves it, and removes the staging tables and
// files of this run and of any earlier one that could not remove its own.
func (a *Activities) Finish(ctx context.Context, outcome report.Run) (report.Run, error) {
	return step(ctx, a, outcome.Sync, func(ctx context.Context, _ *watch) (report.Run, error) {
		run := Run{outcome.Sync, outcome.RunID}
		var unsaved error
		if saved, err := report.Saved(a.spool(), outcome); err == nil {
			outcome = saved // an earlier attempt may have removed what the count needs
		} else {
			if p, err := plan.Load(a.folder(run)); err == nil { // the run may have failed without one
				p.Tally(a.folder(run), &outcome)
			}
			outcome.Follow(a.spool())
			unsaved = report.Save(a.spool(), outcome)
		}

		// A sync's runs never overlap, so each of these is over.
		ids, err := a.spool().Runs(run.Sync).List()
		if err != nil {
			return outcome, err
		}
		for _, id := range ids {
			if err := a.cleanUp(ctx, Run{run.Sync, id}); err != nil && id == run.ID {
				outcome.Notices = append(outcome.Notices, fmt.Sprintf("staging is left for the next run to remove: %v", err))
			}
		}
		if unsaved != nil {
			// A full disk has room only now.
			if err := report.Save(a.spool(), outcome); err != nil {
				outcome.Notices = append(outcome.Notices, fmt.Sprintf("this report could not be saved: %v", err))
			}
		}
		a.log(ctx, outcome)
		a.announce(ctx, outcome)
		return outcome, nil
	})
}

func (a *Activities) log(ctx context.Context, run report.Run) {
	tables, _ := run.Totals()
	level, facts := slog.LevelInfo, []any{"sync", run.Sync, "run_id", run.RunID, "status", run.Status,
		"seconds", run.Took().Seconds(), "requests", run.Requests, "tables", tables, "rows", run.Rows()}
	if run.Status != report.Succeeded && !run.Cancelled {
		level, facts = slog.LevelError, append(facts, "error", run.Failure())
	}
	a.Log.Log(ctx, level, "The run has ended.", facts...)
}

// announce leaves a webhook that does not answer to the control workflow's next look.
func (a *Activities) announce(ctx context.Context, outcome report.Run) {
	if sync, err := a.Connections.Config().Job(outcome.Sync); err == nil {
		if state, err := a.state(sync); err == nil {
			_ = a.alert(ctx, state) // it has logged the error
		}
	}
}

// cleanUp removes the parts first and the plan last, since the plan says where to sweep.
func (a *Activities) cleanUp(ctx context.Context, run Run) error {
	p, err := plan.Load(a.folder(run))
	if err == nil {
		err = a.sweep(ctx, run, p)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = push.Retire(a.folder(run))
	}
	if err != nil {
		return err
	}
	return a.folder(run).Remove("")
}

func (a *Activities) sweep(ctx context.Context, run Run, p *plan.Plan) error {
	for _, source := range p.Sources {
		if err := a.folder(run).Remove(source.Key); err != nil {
			return err
		}
	}
	destination, err := a.Connections.Warehouse(p.Destination)
	if err != nil {
		return err
	}
	for _, schema := range p.Schemas() {
		err = errors.Join(err, destination.Sweep(ctx, p.Run, schema, func(id string) bool { return id == run.ID }))
	}
	return err
}
