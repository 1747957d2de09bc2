// Package worker registers the workflows and activities, runs them, and is how
// commands reach them.
package worker

import (
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/workflows"
)

// Service is one configuration's syncs on one Temporal namespace.
type Service struct {
	activities.Activities
	workers map[string]worker.Worker // by task queue
}

// New returns a service that polls no task queue yet.
func New(temporal client.Client, connections *connect.Pool) *Service {
	return &Service{
		Activities: activities.Activities{Connections: connections, Temporal: temporal, Names: activities.Names(connections.Config().Name)},
		workers:    map[string]worker.Worker{},
	}
}

// Poll works on task queues until Stop.
func (s *Service) Poll(queues ...string) error {
	for _, queue := range queues {
		if s.workers[queue] != nil {
			continue
		}
		w := worker.New(s.Temporal, queue, worker.Options{
			Interceptors: workflows.Interceptors(),
			// A cancellation reaches an activity only in the reply to a heartbeat.
			MaxHeartbeatThrottleInterval: time.Second,
			WorkerStopTimeout:            5 * time.Second,
			// Each one-off command leaves workflows tied to a worker that has gone.
			StickyScheduleToStartTimeout: time.Second,
			// Workflow tasks are quick, but a machine that is short of CPU can stall one.
			DeadlockDetectionTimeout: 8 * time.Second,
		})
		workflows.Register(w)
		w.RegisterActivity(&s.Activities)
		if err := w.Start(); err != nil {
			return err
		}
		s.workers[queue] = w
	}
	return nil
}

// Stop ends all work. Readers write a last checkpoint, from which any worker can go on.
func (s *Service) Stop() {
	var stopping sync.WaitGroup
	for _, w := range s.workers {
		stopping.Go(w.Stop)
	}
	stopping.Wait()
	clear(s.workers)
}
