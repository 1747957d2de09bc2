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
	if err := a.Connections.CheckSpool(); err != nil {
		return err
	}
	state := a.spool().State()
	found, err := spool.Get[mark](state, markFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = spool.Add(state, markFile, mark{rand.Text(), a.Names}); err == nil || errors.Is(err, fs.ErrExist) {
			found, err = spool.Get[mark](state, markFile)
		}
	}
	if err != nil {
		return err
	}
	if found.Name != a.Names {
		return &config.Error{Path: "spool", Cause: fmt.Sprintf("the spool belongs to the name %q", found.Name),
			Fix: "give each name a spool of its own; after a change of `name`, delete " + state.Locate(markFile)}
	}
	if err := a.offer(ctx, "spool", found.ID); err != nil {
		return err
	}
	if bound, err := a.bound(ctx, "spool"); err != nil || bound == found.ID {
		return err
	}
	return &config.Error{Path: "spool", Cause: fmt.Sprintf("%s is not the spool that the name %q has on this Temporal namespace", a.spool().Locate(""), a.Names),
		Fix: "point `spool` at the one that its workers share, or give another account a `name` of its own; if that spool is lost, " + a.unbind("spool")}
}

// BindAccount makes the name stand for a HubSpot account, or fails if it stands for another.
func (a *Activities) BindAccount(ctx context.Context, id int64) error {
	if !a.Cluster {
		return nil
	}
	if err := a.offer(ctx, "account", strconv.FormatInt(id, 10)); err != nil {
		return err
	}
	return a.RefuseOtherAccount(ctx, id)
}

// RefuseOtherAccount is BindAccount, but leaves a free name free.
func (a *Activities) RefuseOtherAccount(ctx context.Context, id int64) error {
	ours := strconv.FormatInt(id, 10)
	bound, err := a.bound(ctx, "account")
	if err != nil || bound == ours {
		return unlessNotFound(err)
	}
	return &config.Error{Path: "name", Cause: fmt.Sprintf("on this Temporal namespace, %q is bound to the HubSpot account %s, and the token is for %s", a.Names, bound, ours),
		Fix: "give this account a `name` of its own; to move the name, " + a.unbind("account")}
}

func (a *Activities) unbind(to string) string {
	return "run `temporal workflow terminate --workflow-id " + a.Names.Bound(to) + "`"
}

// offer binds the name unless it is bound. The value is kept in a memo, which can be read without a worker.
func (a *Activities) offer(ctx context.Context, to, value string) error {
	_, err := a.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: a.Names.Bound(to), TaskQueue: a.Names.ControlQueue(), StaticSummary: "Which " + to + " the name stands for",
		Memo: map[string]any{to: value}, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, bindingWorkflow)
	if err != nil {
		return fmt.Errorf("use Temporal: %w; check TEMPORAL_NAMESPACE and the credentials", err)
	}
	return nil
}

func (a *Activities) bound(ctx context.Context, to string) (bound string, err error) {
	described, err := a.Temporal.DescribeWorkflowExecution(ctx, a.Names.Bound(to), "")
	if err != nil {
		return "", err
	}
	err = converter.GetDefaultDataConverter().FromPayload(described.GetWorkflowExecutionInfo().GetMemo().GetFields()[to], &bound)
	return bound, err
}
