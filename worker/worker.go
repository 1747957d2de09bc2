// Package worker registers the workflows and activities, and runs them.
package worker

import (
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/workflows"
)

// Start works on one sync's task queue until stop is called. Stopping lets
// readers write a last checkpoint.
func Start(temporal client.Client, connections *connect.Pool, sync string) (stop func(), err error) {
	w := worker.New(temporal, workflows.TaskQueue(connections.Config().Name, sync), worker.Options{
		// A cancellation reaches an activity only in the reply to a heartbeat.
		MaxHeartbeatThrottleInterval: time.Second,
		WorkerStopTimeout:            5 * time.Second,
		// Workflow tasks are quick, but a machine that is short of CPU can stall one.
		DeadlockDetectionTimeout: 8 * time.Second,
	})
	w.RegisterWorkflow(workflows.Run)
	w.RegisterWorkflow(workflows.Source)
	w.RegisterActivity(&activities.Activities{Connections: connections})
	return w.Stop, w.Start()
}
