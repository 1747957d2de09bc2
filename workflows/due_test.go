package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
)

// waitsAnHour is a sync whose run is open for an hour.
func waitsAnHour(from time.Time) *standIns {
	return &standIns{extract: func(source string, n int) (bool, error) {
		if source == "deals" && n == 1 {
			return false, quota(from.Add(time.Hour))
		}
		return true, nil
	}}
}

func TestDueStartsTheRunAndEndsWithIt(t *testing.T) {
	s := waitsAnHour(morning)
	env := s.environment()
	env.RegisterActivity(&controlStandIns{})
	var child *workflow.Info
	env.SetOnChildWorkflowStartedListener(func(info *workflow.Info, _ workflow.Context, _ converter.EncodedValues) { child = info })
	env.ExecuteWorkflow(Due, crm)
	require.NoError(t, env.GetWorkflowError())
	require.Equal(t, crm.Name.Run("crm"), child.WorkflowExecution.ID)
	require.Equal(t, crm.Name.RunQueue("crm"), child.TaskQueueName)
	require.Equal(t, 1, s.calls["OBJECTS"])
	require.WithinDuration(t, morning.Add(time.Hour), env.Now(), time.Minute)
}

func TestDueStartsNothingThatIsNoLongerWanted(t *testing.T) {
	s := &standIns{}
	env := s.environment()
	env.RegisterActivity(&controlStandIns{notDue: true})
	env.ExecuteWorkflow(Due, crm)
	require.NoError(t, env.GetWorkflowError())
	require.Empty(t, s.calls)
}

func TestDueFailsWithItsRun(t *testing.T) {
	env := (&standIns{publish: func(string, int) error { return final(activities.Failed, "no permission") }}).environment()
	env.RegisterActivity(&controlStandIns{})
	env.ExecuteWorkflow(Due, crm)
	require.ErrorContains(t, env.GetWorkflowError(), "no permission")
}

func TestDueLeavesAnOpenRunAlone(t *testing.T) {
	s := waitsAnHour(morning)
	env := s.environment()
	env.RegisterActivity(&controlStandIns{})
	env.ExecuteWorkflow(func(ctx workflow.Context) error {
		first := workflow.ExecuteChildWorkflow(ctx, Due, crm)
		if err := workflow.Sleep(ctx, time.Minute); err != nil {
			return err
		}
		if err := workflow.ExecuteChildWorkflow(ctx, Due, crm).Get(ctx, nil); err != nil {
			return err
		}
		return first.Get(ctx, nil)
	})
	require.NoError(t, env.GetWorkflowError())
	require.Equal(t, 1, s.calls["contacts"])
}
