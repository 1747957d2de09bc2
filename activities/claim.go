package activities

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/report"
)

// Claim asks for a sync to be the only one that exports some sources.
type Claim struct {
	Sync string `json:"sync"`
	// Sources holds each source's label by its key.
	Sources map[string]string `json:"sources"`
	// Claimants lists the syncs that the rule binds now. The sources of any
	// other, such as one that was archived or has left the file, are free.
	Claimants []string `json:"claimants"`
}

// Exclusive reports whether a sync's sources may be in no other sync like it.
func Exclusive(settings *config.Config, sync config.Sync) bool {
	destination, _ := settings.Destination(sync.Destination) // one that lacks a secret is still Fabric
	return sync.Schedule.Frequency != config.Once && destination.DuckDB == nil
}

// claim is made by apply and again by each run, since the file can change in between.
func (a *Activities) claim(ctx context.Context, p *plan.Plan) error {
	settings := a.Connections.Config()
	sync, err := settings.Sync(p.Run.Sync)
	if err != nil || !Exclusive(settings, sync) {
		return err
	}
	claim := Claim{Sync: sync.Name, Sources: map[string]string{}}
	for _, source := range p.Sources {
		if source.Exclusive() {
			claim.Sources[source.Key] = source.Label
		}
	}
	for _, other := range settings.Syncs {
		standing, err := report.StandingOf(a.spool(), other.Name)
		if err != nil {
			return err
		}
		if Exclusive(settings, other) && !standing.Archived {
			claim.Claimants = append(claim.Claimants, other.Name)
		}
	}
	return claim.Send(ctx, a.Temporal, a.Names)
}

// Send makes the claim. A refusal is a *config.Error that names the other sync.
func (c Claim) Send(ctx context.Context, to client.Client, names Names) error {
	update, err := to.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
		StartWorkflowOperation: to.NewWithStartWorkflowOperation(client.StartWorkflowOptions{
			ID:                       names.Registry(),
			TaskQueue:                names.ControlQueue(),
			StaticSummary:            "Which sync exports which source",
			WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
		}, registryWorkflow),
		UpdateOptions: client.UpdateWorkflowOptions{UpdateName: ClaimUpdate, Args: []any{c}, WaitForStage: client.WorkflowUpdateStageCompleted},
	})
	if err == nil {
		err = update.Get(ctx, nil)
	}
	if refusal, ok := errors.AsType[*temporal.ApplicationError](err); ok && refusal.Type() == BadInput {
		return &config.Error{Path: "syncs." + c.Sync, Cause: refusal.Message(),
			Fix: "a source belongs to one recurring Fabric sync, so take it out of one of them, or archive that sync"}
	}
	return err
}
