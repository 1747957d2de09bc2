package workflows

import (
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
)

// Due is what a schedule starts. A schedule gives each workflow a new id, so
// this one starts the run under the sync's own, unless one is open.
func Due(ctx workflow.Context, in activities.SyncInput) error {
	var due bool
	if err := workflow.ExecuteActivity(asStep(ctx, "See if it is still due"), steps.IsDue, in.Sync).Get(ctx, &due); err != nil || !due {
		return err
	}
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:        in.Name.Run(in.Sync),
		TaskQueue:         in.Name.RunQueue(in.Sync),
		StaticSummary:     "Run " + in.Sync,
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
	})
	// Staying open until the run ends lets the schedule skip the times in between.
	var child workflow.Future
	if in.Push {
		child = workflow.ExecuteChildWorkflow(ctx, Push, activities.PushInput{Push: in.Sync})
	} else {
		child = workflow.ExecuteChildWorkflow(ctx, Run, RunInput{Sync: in.Sync})
	}
	err := child.Get(ctx, nil)
	if temporal.IsWorkflowExecutionAlreadyStartedError(err) {
		return nil
	}
	return err
}
