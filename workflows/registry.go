package workflows

import (
	"fmt"
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
)

// Owners holds, by a source's key, the sync that exports it.
type Owners map[string]string

// Registry gives each source of an account to one sync. There is one open
// workflow for an id, and its handler never blocks, so claims cannot race. If
// it is lost, the next apply and the next runs claim their sources again.
func Registry(ctx workflow.Context, carried Owners) error {
	owners := Owners{}
	for _, key := range workflow.DeterministicKeys(carried) {
		owners[key] = carried[key]
	}
	if err := workflow.SetUpdateHandler(ctx, activities.ClaimUpdate, owners.claim); err != nil {
		return err
	}
	err := workflow.Await(ctx, func() bool {
		return workflow.GetInfo(ctx).GetContinueAsNewSuggested() && workflow.AllHandlersFinished(ctx)
	})
	if err != nil {
		return err
	}
	return workflow.NewContinueAsNewError(ctx, Registry, owners)
}

// claim grants all of a sync's sources or no new one. What the sync has given
// up is freed either way, so that two syncs can swap sources.
func (o Owners) claim(_ workflow.Context, claim activities.Claim) error {
	for _, key := range workflow.DeterministicKeys(o) {
		_, wanted := claim.Sources[key]
		if owner := o[key]; owner == claim.Sync && !wanted || owner != claim.Sync && !slices.Contains(claim.Claimants, owner) {
			delete(o, key)
		}
	}
	keys := workflow.DeterministicKeys(claim.Sources)
	for _, key := range keys {
		if owner, taken := o[key]; taken && owner != claim.Sync {
			return temporal.NewApplicationError(fmt.Sprintf("%s is already exported by the sync %q", claim.Sources[key], owner), activities.BadInput)
		}
	}
	for _, key := range keys {
		o[key] = claim.Sync
	}
	return nil
}
