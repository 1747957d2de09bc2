//go:build record

package workflows

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/embedded"
	"github.com/hubweave/hubweave/pkg/report"
)

// TestRecord writes the histories in testdata anew. Run it with `make golden`.
func TestRecord(t *testing.T) {
	server, err := embedded.Start(t.Context(), embedded.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	for name, record := range map[string]func(*recording){
		"success": recordSuccess, "failed_table": recordFailedTable, "quota_wait": recordQuotaWait,
		"pause": recordPause, "archive": recordArchive, "restart": recordRestart,
		"renewal": recordRenewal, "registry": recordRegistry, "due": recordDue, "push": recordPush, "cluster": recordCluster,
	} {
		t.Run(name, func(t *testing.T) { record(newRecording(t, server.Frontend, name)) })
	}
}

func recordSuccess(r *recording) {
	r.work(&standIns{extract: func(source string, n int) (bool, error) { return source != "contacts" || n == 3, nil }}, &controlStandIns{})
	run := r.startRun()
	r.save("success", run, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED)
	child := r.await(run, enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_STARTED).GetChildWorkflowExecutionStartedEventAttributes().GetWorkflowExecution()
	r.save("success_source", execution{child.GetWorkflowId(), child.GetRunId()}, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED)
}

func recordFailedTable(r *recording) {
	r.work(&standIns{publish: func(name string, _ int) error {
		if name == "EVENTS" {
			return final(activities.Failed, "no permission")
		}
		return nil
	}}, &controlStandIns{})
	r.save("failed_table", r.startRun(), enums.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED)
}

func recordQuotaWait(r *recording) {
	r.work(&standIns{extract: func(source string, n int) (bool, error) {
		if source == "deals" && n == 1 {
			return false, quota(time.Now().Add(6 * time.Second)) // long enough for a refresh of the progress
		}
		return true, nil
	}}, &controlStandIns{})
	run := r.startRun()
	r.await(run, enums.EVENT_TYPE_MARKER_RECORDED)
	r.save("quota_wait", run, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED)
}

func recordRestart(r *recording) {
	r.work(&standIns{publish: func(name string, n int) error {
		if name == "EVENTS" && n == 1 {
			return final(activities.Superseded, "the selection has changed")
		}
		return nil
	}}, &controlStandIns{})
	r.save("run_continue_as_new", r.startRun(), enums.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW)
}

// recordPause sends its signals before there is a worker, so that they arrive together.
func recordPause(r *recording) {
	control, s := r.startControl(), &controlStandIns{action: activities.Unchanged}
	signals := []activities.Signal{resume, pause, runNow}
	r.signal(control, signals...)
	r.work(&standIns{}, s)
	require.NoError(r.t, r.update(control, SettleUpdate))
	require.NoError(r.t, r.update(control, ApplyUpdate, activities.ApplyInput{}))
	require.Equal(r.t, signals, s.obeyed)
	r.save("pause", control, enums.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_COMPLETED)
}

func recordArchive(r *recording) {
	run := r.startRun()
	r.work(waitsAnHour(time.Now()), &controlStandIns{action: activities.Removed, obey: func(ctx context.Context, _ activities.Signal) error {
		if err := r.client.CancelWorkflow(ctx, run.id, run.run); err != nil {
			return err
		}
		if err := r.client.GetWorkflow(ctx, run.id, run.run).Get(ctx, nil); !temporal.IsCanceledError(err) {
			return final(activities.Failed, "the run was not cancelled")
		}
		return nil
	}})
	r.await(run, enums.EVENT_TYPE_WORKFLOW_PROPERTIES_MODIFIED) // it is waiting
	control := r.startControl()
	r.signal(control, archive)
	require.NoError(r.t, r.update(control, SettleUpdate))
	require.NoError(r.t, r.update(control, ApplyUpdate, activities.ApplyInput{}))
	r.save("archive_run", run, enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED)
	r.save("archive_control", control, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED)
}

func recordRenewal(r *recording) {
	control, s := r.startControl(), &controlStandIns{obey: refuseRunNow}
	r.inflate(control)
	r.signal(control, pause, runNow)
	r.work(&standIns{}, s)
	r.save("control_continue_as_new", control, enums.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW)
	next := execution{id: control.id}
	r.signal(next, resume)
	require.NoError(r.t, r.update(next, SettleUpdate))
	require.Equal(r.t, []activities.Signal{pause, runNow, resume}, s.obeyed)
	r.save("control_continued", next, enums.EVENT_TYPE_WORKFLOW_EXECUTION_UPDATE_COMPLETED)
}

func recordRegistry(r *recording) {
	r.work(&standIns{}, &controlStandIns{})
	claim := func(sync string) error {
		return claimOf(sync, []string{"a", "b"}, "deals").Send(r.ctx, r.client, r.in.Name)
	}
	require.NoError(r.t, claim("a"))
	require.ErrorContains(r.t, claim("b"), `the sync "a"`)
	registry := execution{id: r.in.Name.Registry()}
	registry.run = r.await(registry, enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED).GetWorkflowExecutionStartedEventAttributes().GetOriginalExecutionRunId()
	r.inflate(registry)
	for range 2 { // the server may count the last of the ballast a task late
		require.NoError(r.t, claim("a"))
	}
	r.save("registry", registry, enums.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW)
	require.ErrorContains(r.t, claim("b"), `the sync "a"`)
}

// recordDue has a second time come due while the first one's run is open.
func recordDue(r *recording) {
	release := make(chan struct{})
	r.work(&standIns{publish: func(string, int) error {
		select {
		case <-release:
			return nil
		case <-r.ctx.Done():
			return errors.New("never released")
		}
	}}, &controlStandIns{})
	first := r.start(r.in.Name.Due("crm")+"-1", r.in.Name.DueQueue(), Due)
	r.await(first, enums.EVENT_TYPE_CHILD_WORKFLOW_EXECUTION_STARTED)
	r.save("due_overlap", r.start(r.in.Name.Due("crm")+"-2", r.in.Name.DueQueue(), Due), enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED)
	close(release)
	r.save("due", first, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED)
}

func (*standIns) PreparePush(context.Context, activities.Run, activities.PushOptions) error {
	return nil
}
func (*standIns) SendPush(context.Context, activities.Run) error { return nil }
func (*standIns) ConcludePush(_ context.Context, outcome report.Run) (report.Run, error) {
	return outcome, nil
}

func recordPush(r *recording) {
	r.work(&standIns{}, &controlStandIns{})
	run, err := activities.StartPush(r.ctx, r.client, r.in.Name, r.in.Sync, activities.PushOptions{})
	require.NoError(r.t, err)
	r.save("push", execution{run.GetID(), run.GetRunID()}, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED)
}

// recordCluster saves the two workflows that stay open for as long as a cluster lives.
func recordCluster(r *recording) {
	r.work(&standIns{}, &controlStandIns{})
	queue := r.in.Name.ControlQueue()
	r.save("budget", r.start(r.in.Name.Budget(), queue, "Budget"), enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED)
	r.save("binding", r.start(r.in.Name.Bound("spool"), queue, "Binding"), enums.EVENT_TYPE_WORKFLOW_TASK_COMPLETED)
}
