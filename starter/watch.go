package starter

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/workflows"
)

const watchEvery = 500 * time.Millisecond

// watcher follows a run from outside: its sources through the spool, and its
// retries through Temporal. It is only a view, so it passes over its own errors.
type watcher struct {
	temporal   client.Client
	workflowID string
	runs       spool.Folder
	plan       *plan.Plan
	display    display
	told       map[string]bool
}

// watch shows a run's progress until stop is called.
func watch(ctx context.Context, temporal client.Client, workflowID string, runs spool.Folder) (stop func(succeeded bool)) {
	w := &watcher{temporal: temporal, workflowID: workflowID, runs: runs, display: newDisplay(), told: map[string]bool{}}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for ticks := time.Tick(watchEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				w.look(ctx)
			}
		}
	})
	return func(succeeded bool) {
		cancel()
		watching.Wait()
		w.display.close(succeeded)
	}
}

func (w *watcher) look(ctx context.Context) {
	state, err := w.temporal.DescribeWorkflowExecution(ctx, w.workflowID, "")
	if err != nil {
		return
	}
	for _, activity := range state.GetPendingActivities() {
		if failure := activity.GetLastFailure(); failure.GetApplicationFailureInfo() != nil && !w.told[failure.GetMessage()] {
			w.told[failure.GetMessage()] = true
			note("Trying again after: %s", failure.GetMessage())
		}
		var pulse struct{ Progress spool.Progress }
		if activity.GetActivityType().GetName() == "SendPush" &&
			converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &pulse) == nil && pulse.Progress.Total > 0 {
			w.display.show("sent", pulse.Progress)
		}
	}

	if wait := workflows.WaitOf(state.GetWorkflowExecutionInfo().GetMemo()); wait != nil && !w.told[wait.Until.String()] {
		w.told[wait.Until.String()] = true
		note("Waiting until %s: %s", moment(wait.Until), wait.Reason)
	}

	runID := state.GetWorkflowExecutionInfo().GetExecution().GetRunId()
	if w.plan == nil || w.plan.Run.ID != runID {
		if w.plan, err = plan.Load(w.runs.In(runID)); err != nil {
			return
		}
	}
	progress, _ := w.plan.Progress(w.runs.In(runID))
	for i, p := range progress {
		if p.Records > 0 || p.Done {
			w.display.show(w.plan.Sources[i].Label, p)
		}
	}
}
