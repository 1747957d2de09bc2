package activities

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/spool"
)

// mark tells one spool from another, wherever each is mounted.
type mark struct {
	ID   string `json:"id"`
	Name Names  `json:"name"`
}

const markFile = "spool.json"

// BindSpool fails unless this process sees the spool that the others of its name use.
func (a *Activities) BindSpool(ctx context.Context) error {
	if !a.Cluster {
		return nil
	}
	state := a.spool().State()
	found, err := spool.Get[mark](state, markFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = spool.Add(state, markFile, mark{rand.Text(), a.Names}); err == nil || errors.Is(err, fs.ErrExist) {
			found, err = spool.Get[mark](state, markFile)
		}
	}
	if err != nil {
		return fmt.Errorf("the spool cannot be used: %w", err)
	}
	if found.Name != a.Names {
		return &config.Error{Path: "spool", Cause: fmt.Sprintf("the spool belongs to the name %q", found.Name),
			Fix: "give each name a spool of its own; after a change of `name`, delete " + state.Locate(markFile)}
	}
	bound, err := a.bind(ctx, "spool", found.ID)
	if err != nil || bound == found.ID {
		return err
	}
	return &config.Error{Path: "spool", Cause: fmt.Sprintf("%s is not the spool that the name %q has on this Temporal namespace", a.spool().Locate(""), a.Names),
		Fix: "point `spool` at the one that its workers share, or give another account a `name` of its own; if that spool is lost, " + a.unbind("spool")}
}

// BindAccount fails if the name stands for another HubSpot account.
func (a *Activities) BindAccount(ctx context.Context, id int64) error {
	if !a.Cluster {
		return nil
	}
	ours := strconv.FormatInt(id, 10)
	bound, err := a.bind(ctx, "account", ours)
	if err != nil || bound == ours {
		return err
	}
	return &config.Error{Path: "name", Cause: fmt.Sprintf("on this Temporal namespace, %q is bound to the HubSpot account %s, and the token is for %s", a.Names, bound, ours),
		Fix: "give this account a `name` of its own; to move the name, " + a.unbind("account")}
}

func (a *Activities) unbind(to string) string {
	return "run `temporal workflow terminate --workflow-id " + a.Names.Bound(to) + "`"
}

// bind returns the first value that was ever offered. It is kept in a memo, which can be read without a worker.
func (a *Activities) bind(ctx context.Context, to, offer string) (bound string, err error) {
	run, err := a.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: a.Names.Bound(to), TaskQueue: a.Names.ControlQueue(), StaticSummary: "Which " + to + " the name stands for",
		Memo: map[string]any{to: offer}, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, bindingWorkflow)
	if err != nil {
		return "", fmt.Errorf("use Temporal: %w; check TEMPORAL_NAMESPACE and the credentials", err)
	}
	described, err := a.Temporal.DescribeWorkflowExecution(ctx, run.GetID(), run.GetRunID())
	if err != nil {
		return "", err
	}
	err = converter.GetDefaultDataConverter().FromPayload(described.GetWorkflowExecutionInfo().GetMemo().GetFields()[to], &bound)
	return bound, err
}
