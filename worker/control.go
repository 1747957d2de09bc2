package worker

import (
	"context"
	"fmt"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/workflows"
)

// ApplyAll brings every schedule in line with the file. Restore names an
// archived sync to revive, or is empty. Some worker must poll the control queue.
func (s *Service) ApplyAll(ctx context.Context, restore string) ([]activities.Change, error) {
	// Syncs that were applied before go first, so that they keep their sources.
	names, err := s.known(ctx)
	if err != nil {
		return nil, err
	}
	for _, sync := range s.Connections.Config().Jobs() {
		if !slices.Contains(names, sync.Name) {
			names = append(names, sync.Name)
		}
	}
	changes := make([]activities.Change, len(names))
	// A second pass lets a sync have a source that a later one gave up in the first.
	for range min(len(names), 2) {
		for i, name := range names {
			if changes[i].Action != "" && changes[i].Action != activities.Refused {
				continue
			}
			in := activities.ApplyInput{Sync: name, Restore: name == restore}
			if err := s.update(ctx, name, workflows.ApplyUpdate, &changes[i], in); err != nil {
				return changes[:i], fmt.Errorf("apply %s: %w", name, err)
			}
		}
	}
	return changes, nil
}

// known lists the syncs that the spool or Temporal has a schedule for.
func (s *Service) known(ctx context.Context) ([]string, error) {
	names, err := report.AppliedSyncs(s.Connections.Spool())
	if err != nil {
		return nil, err
	}
	schedules, err := s.Temporal.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	for err == nil && schedules.HasNext() {
		var entry *client.ScheduleListEntry
		if entry, err = schedules.Next(); err != nil {
			break
		}
		if name, ours := s.Names.SyncOf(entry.ID); ours && !slices.Contains(names, name) {
			// The list can still have a schedule that was deleted a moment ago.
			if _, err := s.Temporal.ScheduleClient().GetHandle(ctx, entry.ID).Describe(ctx); !activities.NotFound(err) {
				names = append(names, name)
			}
		}
	}
	return names, err
}

// Send signals a sync, and waits until it has obeyed.
func (s *Service) Send(ctx context.Context, sync string, signal activities.Signal) error {
	options := s.controlOptions(sync)
	if _, err := s.Temporal.SignalWithStartWorkflow(ctx, options.ID, string(signal), nil, options, workflows.Control, s.input(sync)); err != nil {
		return err
	}
	return s.update(ctx, sync, workflows.SettleUpdate, nil)
}

func (s *Service) input(sync string) activities.SyncInput {
	return activities.SyncInput{Name: s.Names, Sync: sync}
}

func (s *Service) controlOptions(sync string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:                       s.Names.Control(sync),
		TaskQueue:                s.Names.ControlQueue(),
		StaticSummary:            "Control the sync " + sync,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
}

func (s *Service) update(ctx context.Context, sync, name string, result any, args ...any) error {
	update, err := s.Temporal.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
		StartWorkflowOperation: s.Temporal.NewWithStartWorkflowOperation(s.controlOptions(sync), workflows.Control, s.input(sync)),
		UpdateOptions:          client.UpdateWorkflowOptions{UpdateName: name, Args: args, WaitForStage: client.WorkflowUpdateStageCompleted},
	})
	if err == nil {
		err = update.Get(ctx, result)
	}
	return workflows.Plain(err)
}
