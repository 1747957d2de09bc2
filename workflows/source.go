package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/spool"
)

// maxReaders bounds the sources that are read at once, and so the memory. One
// source alone can use a whole budget.
const maxReaders = 12

// source is the state of reading one source.
type source struct {
	activities.SourceOutline
	follows *source
	// slots are apart for sources that follow another, so that they never keep it waiting.
	slots    workflow.Semaphore
	cancel   workflow.CancelFunc
	starts   int // how often reading has begun, or gone on after a wait
	done     bool
	stopped  bool
	progress spool.Progress
}

// failure says why the source cannot be completed, if that is so.
func (s *source) failure() string {
	if s.follows == nil {
		return s.Error
	}
	return cmp.Or(s.Error, s.follows.Error)
}

func (r *run) read(ctx workflow.Context, s *source) {
	err := r.extract(ctx, s)
	s.stopped = true
	if s.done = err == nil; !s.done && ctx.Err() == nil {
		s.Error = explain(err)
		r.settle()
	}
}

// extract reads a small source in one activity, and hands a large one on to a child.
func (r *run) extract(ctx workflow.Context, s *source) error {
	if err := workflow.Await(ctx, func() bool { return s.follows == nil || s.follows.done || !s.After && s.follows.starts > 0 }); err != nil {
		return err
	}
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.slots.Release(1)
	if err := ctx.Err(); err != nil {
		return err
	}

	in := SourceInput{activities.ExtractInput{Run: r.Run, Source: s.Key}, s.Label, r.hubSpotQueue}
	return r.patiently(ctx, func() error {
		s.starts++
		if done, err := in.extract(ctx, &s.progress); done || err != nil {
			return err
		}
		child := workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID:          workflow.GetInfo(ctx).WorkflowExecution.ID + "-" + s.Key + "-" + r.ID,
			StaticSummary:       "Read " + s.Label,
			WaitForCancellation: true,
		})
		return workflow.ExecuteChildWorkflow(child, Source, in).Get(ctx, nil)
	})
}

// SourceInput names the source that Source reads.
type SourceInput struct {
	activities.ExtractInput
	Label string `json:"label"`
	Queue string `json:"queue,omitempty"`
}

func (in SourceInput) extract(ctx workflow.Context, progress *spool.Progress) (done bool, err error) {
	err = workflow.ExecuteActivity(atHubSpot(ctx, in.Queue, "Read "+in.Label), steps.Extract, in.ExtractInput).Get(ctx, progress)
	return progress.Done, err
}

// Source reads a large source to its end, in a history of its own.
func Source(ctx workflow.Context, in SourceInput) error {
	for !workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
		if done, err := in.extract(ctx, &spool.Progress{}); done || err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err // a new history would not know of the cancellation
	}
	return workflow.NewContinueAsNewError(ctx, Source, in)
}
