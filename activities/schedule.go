package activities

import (
	"context"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/pkg/config"
)

// putSchedule creates or updates a schedule, and reports whether it is paused.
// One that exists keeps its own state, since the Web UI can pause it too.
func (a *Activities) putSchedule(ctx context.Context, job config.Job, spec client.ScheduleSpec, paused bool) (bool, error) {
	sync := job.Name
	action := &client.ScheduleWorkflowAction{
		ID: a.Names.Due(sync), Workflow: dueWorkflow, Args: []any{SyncInput{a.Names, sync, job.Push}},
		TaskQueue: a.Names.DueQueue(), StaticSummary: "Start the scheduled run of " + sync,
	}
	err := a.scheduleOf(ctx, sync).Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		schedule := in.Description.Schedule
		schedule.Spec, schedule.Action, paused = &spec, action, schedule.State.Paused
		return &client.ScheduleUpdate{Schedule: &schedule}, nil
	}})
	if NotFound(err) {
		// Skipping overlaps is also what makes one catch-up run of many missed ones.
		_, err = a.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
			ID: a.Names.Control(sync), Spec: spec, Action: action, Paused: paused, Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP,
			CatchupWindow: 10 * 365 * 24 * time.Hour,
		})
	}
	return paused, err
}

func (a *Activities) scheduleOf(ctx context.Context, sync string) client.ScheduleHandle {
	return a.Temporal.ScheduleClient().GetHandle(ctx, a.Names.Control(sync))
}

func (a *Activities) deleteSchedule(ctx context.Context, sync string) error {
	return unlessNotFound(a.scheduleOf(ctx, sync).Delete(ctx))
}
