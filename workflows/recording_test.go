//go:build record

package workflows

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/spool"
)

// recording drives one sync on a real server, under ids and queues of its own.
type recording struct {
	t      *testing.T
	ctx    context.Context
	client client.Client
	in     activities.SyncInput
}

// execution is a workflow's run, or its latest if run is empty.
type execution struct{ id, run string }

func newRecording(t *testing.T, address, name string) *recording {
	c, err := client.Dial(client.Options{HostPort: address, Identity: recorder, Logger: silent})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return &recording{t, ctx, c, activities.SyncInput{Name: activities.Names(name), Sync: "crm"}}
}

func (r *recording) work(run *standIns, control *controlStandIns) {
	run.calls, run.read = map[string]int{}, map[string]spool.Progress{}
	for _, queue := range []string{r.in.Name.RunQueue(r.in.Sync), r.in.Name.ControlQueue(), r.in.Name.DueQueue()} {
		w := worker.New(r.client, queue, worker.Options{Interceptors: Interceptors(), DeadlockDetectionTimeout: 8 * time.Second})
		Register(w)
		w.RegisterActivity(run)
		w.RegisterActivity(control)
		require.NoError(r.t, w.Start())
		r.t.Cleanup(w.Stop)
	}
}

func (r *recording) start(id, queue string, workflow any) execution {
	run, err := r.client.ExecuteWorkflow(r.ctx, client.StartWorkflowOptions{ID: id, TaskQueue: queue}, workflow, r.in)
	require.NoError(r.t, err)
	return execution{id, run.GetRunID()}
}

func (r *recording) startControl() execution {
	return r.start(r.in.Name.Control(r.in.Sync), r.in.Name.ControlQueue(), Control)
}

func (r *recording) startRun() execution {
	run, err := activities.StartRun(r.ctx, r.client, r.in.Name, r.in.Sync)
	require.NoError(r.t, err)
	return execution{run.GetID(), run.GetRunID()}
}

func (r *recording) signal(e execution, signals ...activities.Signal) {
	for _, signal := range signals {
		require.NoError(r.t, r.client.SignalWorkflow(r.ctx, e.id, e.run, string(signal), nil))
	}
}

// inflate takes a history past 4 MiB, where the server suggests continue-as-new.
func (r *recording) inflate(e execution) {
	for range 3 {
		require.NoError(r.t, r.client.SignalWorkflow(r.ctx, e.id, e.run, "ballast", make([]byte, 3<<19)))
	}
}

func (r *recording) update(e execution, name string, args ...any) error {
	update, err := r.client.UpdateWorkflow(r.ctx, client.UpdateWorkflowOptions{
		WorkflowID: e.id, RunID: e.run, UpdateName: name, Args: args, WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	require.NoError(r.t, err)
	return update.Get(r.ctx, nil)
}

// await returns the first event of a kind, once there is one.
func (r *recording) await(e execution, kind enums.EventType) *history.HistoryEvent {
	for events := r.client.GetWorkflowHistory(r.ctx, e.id, e.run, true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(r.t, err)
		if event.GetEventType() == kind {
			return event
		}
	}
	require.FailNow(r.t, "the workflow ended without the event", "%s: %s", e.id, kind)
	return nil
}

// save writes a history to testdata, an event a line, once it has an event of a kind.
func (r *recording) save(name string, e execution, kind enums.EventType) {
	r.await(e, kind)
	var lines [][]byte
	for events := r.client.GetWorkflowHistory(r.ctx, e.id, e.run, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(r.t, err)
		scrub(event)
		text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(event)
		require.NoError(r.t, err)
		var line bytes.Buffer
		require.NoError(r.t, json.Compact(&line, text))
		lines = append(lines, line.Bytes())
	}
	text := "{\"events\":[\n" + string(bytes.Join(lines, []byte(",\n"))) + "\n]}\n"
	require.NoError(r.t, os.WriteFile(filepath.Join("testdata", name+".json"), []byte(text), 0o644))
}

// scrub removes what replay does not read and should not be kept: the host's
// name in sticky queues, and ballast.
func scrub(event *history.HistoryEvent) {
	if queue := event.GetWorkflowTaskScheduledEventAttributes().GetTaskQueue(); queue.GetKind() == enums.TASK_QUEUE_KIND_STICKY {
		queue.Name = "sticky"
	}
	if signal := event.GetWorkflowExecutionSignaledEventAttributes(); signal != nil {
		signal.Input = nil
	}
}
