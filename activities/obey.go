package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/report"
)

// Signal is the name of a signal to a sync's control workflow. None has a payload.
type Signal string

// The signals.
const (
	PauseSignal   Signal = "pause"
	ResumeSignal  Signal = "resume"
	RunNowSignal  Signal = "run-now"
	ArchiveSignal Signal = "archive"
)

// ObeyInput is a signal that a sync has received.
type ObeyInput struct {
	Sync   string `json:"sync"`
	Signal Signal `json:"signal"`
}

// Obey does what a signal asks. It may be repeated.
func (a *Activities) Obey(ctx context.Context, in ObeyInput) error {
	return do(ctx, a, in.Sync, func(ctx context.Context) error {
		standing, err := report.StandingOf(a.spool(), in.Sync)
		if err != nil {
			return err
		}
		if in.Signal == ArchiveSignal {
			return a.archive(ctx, in.Sync, standing)
		}
		if standing.Archived {
			return ArchivedError(in.Sync)
		}
		switch in.Signal {
		case RunNowSignal:
			return a.startJob(ctx, in.Sync)
		case PauseSignal:
			err = a.scheduleOf(ctx, in.Sync).Pause(ctx, client.SchedulePauseOptions{Note: "Paused by the signal"})
		case ResumeSignal:
			err = a.scheduleOf(ctx, in.Sync).Unpause(ctx, client.ScheduleUnpauseOptions{Note: "Resumed by the signal"})
		}
		if err := unlessNotFound(err); err != nil {
			return err
		}
		standing.Paused = in.Signal == PauseSignal
		return standing.Save(a.spool(), in.Sync)
	})
}

// archive sets the flag first: from then on no run can start, and the sync's sources are free.
func (a *Activities) archive(ctx context.Context, sync string, standing report.Standing) error {
	standing.Archived = true
	if err := errors.Join(standing.Save(a.spool(), sync), a.deleteSchedule(ctx, sync)); err != nil {
		return err
	}
	if err := a.Temporal.CancelWorkflow(ctx, a.Names.Run(sync), ""); err != nil {
		return unlessNotFound(err)
	}
	err := a.Temporal.GetWorkflow(ctx, a.Names.Run(sync), "").Get(ctx, nil)
	if errors.As(err, new(*temporal.WorkflowExecutionError)) {
		return nil // it has ended
	}
	return err
}

// ArchivedError refuses work on an archived sync.
func ArchivedError(sync string) error {
	return &config.Error{Cause: "the sync " + sync + " is archived", Fix: "revive it with `hubweave apply --restore " + sync + "`"}
}

func (a *Activities) refuseArchived(name string) error {
	standing, err := report.StandingOf(a.spool(), name)
	if err == nil && standing.Archived {
		return ArchivedError(name)
	}
	return err
}

// startJob starts a run of a sync or a push.
func (a *Activities) startJob(ctx context.Context, name string) (err error) {
	if job, _ := a.Connections.Config().Job(name); job.Push { // the run reports an unknown name
		_, err = StartPush(ctx, a.Temporal, a.Names, name, PushOptions{})
	} else {
		_, err = StartRun(ctx, a.Temporal, a.Names, name)
	}
	return err
}

// PushInput starts a push.
type PushInput struct {
	Push string `json:"push"`
	PushOptions
}

// StartPush starts a run of a push, or returns the one that is open.
func StartPush(ctx context.Context, on client.Client, names Names, push string, options PushOptions) (client.WorkflowRun, error) {
	return on.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: names.Run(push), TaskQueue: names.RunQueue(push), StaticSummary: "Run the push " + push,
	}, pushWorkflow, PushInput{push, options})
}

// StartRun starts a run of a sync, or returns the one that is open.
func StartRun(ctx context.Context, on client.Client, names Names, sync string) (client.WorkflowRun, error) {
	return on.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: names.Run(sync), TaskQueue: names.RunQueue(sync), StaticSummary: "Run the sync " + sync,
	}, runWorkflow, SyncInput{Name: names, Sync: sync})
}

// IsDue says whether a run that the schedule asked for, perhaps long ago, is still wanted.
func (a *Activities) IsDue(ctx context.Context, name string) (bool, error) {
	return step(ctx, a, name, func(ctx context.Context, _ *watch) (bool, error) {
		// The schedule knows of a pause or resume in the Web UI before the spool does.
		schedule, err := a.scheduleOf(ctx, name).Describe(ctx)
		if err == nil && schedule.Schedule.State.Paused || unlessNotFound(err) != nil {
			return false, unlessNotFound(err)
		}
		sync, err := a.Connections.Config().Job(name)
		if err != nil || sync.Manual {
			return false, nil // it has left the file, or lost its frequency
		}
		state, err := a.state(sync)
		if sync.Schedule.Frequency == config.Once && state.LastRun != nil && !state.LastRun.Started.Before(sync.Schedule.Start) {
			return false, err
		}
		return state.Status != report.Archived, err
	})
}

func (a *Activities) state(sync config.Job) (report.Sync, error) {
	return report.SyncOf(a.spool(), sync.Name, sync.Schedule.Start, sync.StaleAfter)
}
