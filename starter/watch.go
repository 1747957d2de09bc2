package starter

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/worker"
)

const watchEvery = 500 * time.Millisecond

// watch shows the progress of a sync's open run until stop is called.
func watch(ctx context.Context, service *worker.Service, name string) (stop func(succeeded bool)) {
	display, told := newDisplay(), map[string]bool{}
	tell := func(key, text string) {
		if !told[key] {
			told[key] = true
			note("%s", text)
		}
	}
	show := func(live report.Live) {
		for _, cause := range live.Retries {
			tell(cause, "Trying again after: "+cause)
		}
		if wait := live.Wait; wait != nil {
			tell(wait.Until.String(), fmt.Sprintf("Waiting until %s: %s", moment(wait.Until), wait.Reason))
		}
		for _, step := range live.Steps {
			if step.Records > 0 || step.Total > 0 || step.Done {
				display.show(step.Label, step.Progress)
			}
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for ticks := time.Tick(watchEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				live, _ := service.Live(ctx, name) // it is only a view
				show(live)
			}
		}
	})
	return func(succeeded bool) {
		cancel()
		watching.Wait()
		display.close(succeeded)
	}
}
