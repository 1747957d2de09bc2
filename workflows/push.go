package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/report"
)

// Push writes a source to HubSpot: it prepares every row, sends the batches,
// and accounts for each row however that ended. Get its report with Outcome.
func Push(ctx workflow.Context, in activities.PushInput) (report.Run, error) {
	r := newRun(ctx, in.Push)
	err := r.patiently(ctx, func() error {
		return workflow.ExecuteActivity(asStep(ctx, "Read the source"), steps.PreparePush, r.Run, in.PushOptions).Get(ctx, &r.hubSpotQueue)
	})
	if err == nil {
		err = r.patiently(ctx, func() error {
			return workflow.ExecuteActivity(atHubSpot(ctx, r.hubSpotQueue, "Write to HubSpot"), steps.SendPush, r.Run).Get(ctx, nil)
		})
	}
	if err != nil {
		r.report.Error, r.report.BadInput = explain(err), failedAs(err, activities.BadInput)
	}
	detached, _ := workflow.NewDisconnectedContext(ctx)
	if err := workflow.ExecuteActivity(asStep(detached, "Account for the rows"), steps.ConcludePush, r.report).Get(detached, &r.report); err != nil {
		r.report.Error = "rows may have been written, and could not be accounted for: " + explain(err)
	}
	return r.finish(ctx)
}
