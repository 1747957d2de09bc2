package activities

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/report"
)

// ApplyInput asks for a sync's schedule to follow the file.
type ApplyInput struct {
	Sync string `json:"sync"`
	// Restore revives the sync if it is archived.
	Restore bool `json:"restore,omitempty"`
}

// Action is what Apply did.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Restored  Action = "restored"
	Removed   Action = "removed"
	Skipped   Action = "archived"
	Refused   Action = "refused"
)

// Change is the result of applying one sync.
type Change struct {
	Sync     string `json:"sync"`
	Action   Action `json:"action"`
	Schedule string `json:"schedule,omitempty"`
	// Was is the schedule before an update.
	Was     string   `json:"was,omitempty"`
	Paused  bool     `json:"paused,omitempty"`
	Started bool     `json:"started,omitempty"` // a run
	Error   string   `json:"error,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// lookFor bounds Apply's look at HubSpot and the destination.
const lookFor = 20 * time.Second

// Apply brings a sync's schedule in line with the file. It may be repeated.
func (a *Activities) Apply(ctx context.Context, in ApplyInput) (Change, error) {
	return step(ctx, a, in.Sync, func(ctx context.Context, _ *watch) (Change, error) {
		standing, err := report.StandingOf(a.spool(), in.Sync)
		if err != nil {
			return Change{}, err
		}
		job, err := a.Connections.Config().Job(in.Sync)
		switch {
		case err != nil:
			return a.remove(ctx, in.Sync, standing)
		case standing.Archived && !in.Restore:
			return Change{Sync: in.Sync, Action: Skipped}, a.deleteSchedule(ctx, in.Sync)
		case job.Manual:
			return a.schedule(ctx, job, standing, Change{Sync: in.Sync, Schedule: "on request"}, false)
		}
		change, published := Change{Sync: in.Sync, Schedule: job.Schedule.String()}, false
		if job.Push {
			_, _, err = a.Connections.PushRequest(job.Name)
		} else {
			change.Notices, published, err = a.lookAt(ctx, job.Name)
		}
		if errors.As(err, new(*config.Error)) {
			return a.refuse(in.Sync, standing, err)
		} else if err != nil {
			// An outage must not leave a sync without its schedule. Each run checks again.
			change.Notices = []string{fmt.Sprintf("its sources could not be checked: %v", err)}
		}
		return a.schedule(ctx, job, standing, change, published)
	})
}

// lookAt returns what there is to say about a sync, and whether it has published anything.
func (a *Activities) lookAt(ctx context.Context, name string) (notices []string, published bool, err error) {
	sync, err := a.Connections.Config().Sync(name)
	if err != nil {
		return nil, false, err
	}
	p, err := a.preview(ctx, sync)
	if p != nil {
		notices, published = p.Notices, p.Published()
	}
	if gap, _ := sync.Schedule.Gaps(); sync.Incremental && gap >= sync.FullEvery {
		notices = append(notices, "every scheduled run will be a full one, as `full_every` passes between any two; run it more often, or raise `full_every`")
	}
	return notices, published, err
}

// preview plans a run that does not take place, and claims its sources.
func (a *Activities) preview(ctx context.Context, sync config.Sync) (*plan.Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, lookFor)
	defer cancel()
	p, err := a.makePlan(ctx, Run{Sync: sync.Name}, false)
	if err != nil {
		return nil, err
	}
	return p, a.claim(ctx, p)
}

// refuse starts the clock of a new sync, so that one that stays refused becomes overdue.
func (a *Activities) refuse(sync string, standing report.Standing, cause error) (Change, error) {
	if standing.Applied.IsZero() {
		standing.Applied = time.Now()
	}
	return Change{Sync: sync, Action: Refused, Error: cause.Error()}, standing.Save(a.spool(), sync)
}

func (a *Activities) remove(ctx context.Context, sync string, standing report.Standing) (Change, error) {
	if err := a.deleteSchedule(ctx, sync); err != nil {
		return Change{}, err
	}
	return Change{Sync: sync, Action: Removed, Was: standing.Schedule}, report.Standing{Paused: standing.Paused, Archived: standing.Archived}.Save(a.spool(), sync)
}

func (a *Activities) schedule(ctx context.Context, sync config.Job, was report.Standing, change Change, published bool) (Change, error) {
	now, standing := time.Now(), was
	switch {
	case was.Archived:
		change.Action, standing.Archived, standing.Paused = Restored, false, false
	case was.Schedule == "":
		change.Action = Created
	case was.Schedule != change.Schedule:
		change.Action, change.Was = Updated, was.Schedule
	default:
		change.Action = Unchanged
	}
	if standing.Schedule != change.Schedule {
		standing.Schedule, standing.Applied = change.Schedule, now
	}

	var due bool
	var err error
	if s := sync.Schedule; s.Frequency == config.Once && !s.Start.After(now) {
		if err = a.deleteSchedule(ctx, sync.Name); err == nil && !sync.Manual {
			due, err = a.onceIsDue(sync, standing, published)
		}
	} else {
		due = change.Action == Created && s.Start.IsZero()
		standing.Paused, err = a.putSchedule(ctx, sync, scheduleSpec(s, standing.Applied, now), standing.Paused)
	}
	if err == nil && !due && !sync.Manual {
		due, err = a.lostRun(ctx, sync.Name)
	}
	change.Paused, change.Started = standing.Paused, due && !standing.Paused
	if err == nil && change.Started {
		err = a.startJob(ctx, sync.Name)
	}
	if err != nil {
		return change, err
	}
	return change, standing.Save(a.spool(), sync.Name)
}

// onceIsDue reports whether a one-off sync whose time has come is yet to run.
func (a *Activities) onceIsDue(sync config.Job, standing report.Standing, published bool) (bool, error) {
	state, err := a.state(sync)
	awaited := standing.Applied.Before(sync.Schedule.Start)
	if state.LastRun == nil {
		return awaited || !published, err
	}
	return awaited && state.LastRun.Started.Before(sync.Schedule.Start), err
}

// lostRun reports whether a run was open when Temporal's database was lost.
func (a *Activities) lostRun(ctx context.Context, sync string) (bool, error) {
	unfinished, err := a.spool().Runs(sync).List()
	if err != nil || len(unfinished) == 0 {
		return false, err
	}
	_, err = a.Temporal.DescribeWorkflowExecution(ctx, a.Names.Run(sync), "")
	return NotFound(err), unlessNotFound(err)
}
