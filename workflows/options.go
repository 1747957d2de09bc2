// Package workflows says what happens in which order. Its code is replayed, so
// it must be deterministic, and it does no I/O of its own.
package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/config"
)

// steps names activities by their methods, so that a rename is a compile error.
var steps *activities.Activities

// Register adds every workflow to a worker or a replayer.
func Register(registry interface{ RegisterWorkflow(w any) }) {
	for _, w := range []any{Run, Source, Push, Due, Control, Registry, Budget, Binding} {
		registry.RegisterWorkflow(w)
	}
}

// silence is how long a worker may go unheard before its steps are given to another.
const silence = 10 * time.Second

// asStep sets the options of an activity. What bounds its retries in practice
// is the sync's give_up_after, which the activity itself applies.
func asStep(ctx workflow.Context, summary string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             summary,
		StartToCloseTimeout: 6 * time.Hour,
		HeartbeatTimeout:    silence,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 30 * time.Second, MaximumAttempts: 200},
	})
}

// failure returns the activity's own error in err, if it is of the given type.
func failure(err error, kind string) (*temporal.ApplicationError, bool) {
	var cause *temporal.ApplicationError
	return cause, errors.As(err, &cause) && cause.Type() == kind
}

func failedAs(err error, kind string) bool {
	_, ok := failure(err, kind)
	return ok
}

// explain returns an error's cause, without Temporal's wrapping.
func explain(err error) string {
	var cause *temporal.ApplicationError
	switch {
	case errors.As(err, &cause):
		return cause.Message()
	case temporal.IsCanceledError(err):
		return "the run was cancelled"
	case temporal.IsTimeoutError(err):
		return "the worker stopped answering again and again; check its log, and that it has enough memory"
	}
	return err.Error()
}

// Plain returns what a workflow answered as an error for people.
func Plain(err error) error {
	switch {
	case err == nil:
		return nil
	case failedAs(err, activities.BadInput):
		return &config.Error{Cause: explain(err)}
	}
	return errors.New(explain(err))
}
