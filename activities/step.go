package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/spool"
)

const (
	beatEvery = time.Second
	// downtime is a gap between attempts that is longer than any backoff.
	downtime = 2 * time.Minute
)

// pulse is a step's heartbeat. The place to resume from is in the spool.
type pulse struct {
	Progress spool.Progress `json:"progress"`
	// Moved is when the step last made progress, in this attempt or an earlier one.
	Moved time.Time `json:"moved"`
	At    time.Time `json:"at"`
	// Error is how the last attempt ended, if nothing has moved since.
	Error string `json:"error,omitempty"`
}

// watch sends a step's heartbeats, and stops a step that makes no progress.
type watch struct {
	mu    sync.Mutex
	pulse pulse
}

func (w *watch) moved(progress spool.Progress) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pulse = pulse{Progress: progress, Moved: time.Now()}
}

// failing reports whether nothing has moved since an attempt failed.
func (w *watch) failing() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pulse.Error != ""
}

func (w *watch) records() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pulse.Progress.Records
}

// beat sends a heartbeat, and returns how long the step has been stuck.
func (w *watch) beat(ctx context.Context) time.Duration {
	w.mu.Lock()
	w.pulse.At = time.Now()
	p := w.pulse
	w.mu.Unlock()
	activity.RecordHeartbeat(ctx, p)
	return p.At.Sub(p.Moved)
}

func resumeWatch(ctx context.Context) *watch {
	w := &watch{}
	if activity.GetHeartbeatDetails(ctx, &w.pulse) != nil {
		return &watch{pulse: pulse{Moved: time.Now()}}
	}
	if gap := time.Since(w.pulse.At); gap > downtime {
		w.pulse.Moved = w.pulse.Moved.Add(gap)
	}
	return w
}

// step runs the body of an activity for a sync. It gives up once the sync's
// give_up_after has passed without progress, and classifies the error.
func step[T any](ctx context.Context, a *Activities, syncName string, body func(context.Context, *watch) (T, error)) (T, error) {
	settings, _ := a.Connections.Config().Job(syncName) // a sync that has left the file gets the default
	patience := cmp.Or(settings.GiveUpAfter, config.DefaultGiveUpAfter)

	w := resumeWatch(ctx)
	bodyCtx, stop := context.WithCancel(ctx)
	defer stop()
	var beating sync.WaitGroup
	beating.Go(func() {
		defer stop()
		for ticks := time.Tick(beatEvery); ; {
			select {
			case <-bodyCtx.Done():
				return
			case <-activity.GetWorkerStopChannel(ctx):
				return
			case <-ticks:
				if w.beat(ctx) > patience {
					return
				}
			}
		}
	})
	result, err := body(bodyCtx, w)
	stop()
	beating.Wait()

	switch {
	case err == nil:
		return result, nil
	case ctx.Err() != nil:
		return result, ctx.Err()
	case errors.Is(err, context.Canceled) && stopping(ctx):
		w.beat(ctx)
		return result, handOver()
	case errors.Is(err, context.Canceled):
		err = errors.New(cmp.Or(w.pulse.Error, "stopped while waiting for HubSpot or the destination to answer"))
	}
	w.pulse.Error = err.Error()
	if w.beat(ctx) > patience {
		err = fmt.Errorf("%w (%w after %s without progress; `give_up_after` sets that time)", err, errGaveUp, patience)
	}
	return result, classify(err)
}

func stopping(ctx context.Context) bool {
	select {
	case <-activity.GetWorkerStopChannel(ctx):
		return true
	default:
		return false
	}
}

// do is step for a body with no result.
func do(ctx context.Context, a *Activities, syncName string, body func(context.Context) error) error {
	_, err := step(ctx, a, syncName, func(ctx context.Context, _ *watch) (none struct{}, _ error) { return none, body(ctx) })
	return err
}
