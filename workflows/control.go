package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
)

// The updates of a control workflow.
const (
	// ApplyUpdate takes an activities.ApplyInput, and returns an activities.Change.
	ApplyUpdate = "apply"
	// SettleUpdate returns once every signal so far has been obeyed, with the last one's error.
	SettleUpdate = "settle"
)

// renewAfter moves even an idle control workflow on to current code.
const renewAfter = 30 * 24 * time.Hour

// keepRefusal is how long a refusal delays a renewal, which would forget it
// before the signal's sender has asked.
const keepRefusal = 10 * time.Second

// Control takes a sync's signals and applies its schedule, one thing at a time.
// It holds no state: what it decides is in the spool and the schedule. It ends
// when the sync leaves the file.
func Control(ctx workflow.Context, in activities.SyncInput) error {
	c := &control{sync: in.Sync, signals: openInbox(ctx), turn: workflow.NewMutex(ctx)}
	if err := workflow.SetUpdateHandler(ctx, ApplyUpdate, c.apply); err != nil {
		return err
	}
	if err := workflow.SetUpdateHandler(ctx, SettleUpdate, c.settle); err != nil {
		return err
	}
	workflow.SetCurrentDetails(ctx, "Send a signal with no input: `pause`, `resume`, `run-now` or `archive`.")
	workflow.Go(ctx, c.watch)

	for {
		err := workflow.Await(ctx, func() bool {
			over := c.removed || c.old || workflow.GetInfo(ctx).GetContinueAsNewSuggested()
			return !c.signals.empty() || over && !c.watching && workflow.AllHandlersFinished(ctx)
		})
		switch {
		case err != nil:
			return err
		case !c.signals.empty():
			c.obey(ctx, c.signals.take())
		case c.refusal != nil && workflow.Now(ctx).Before(c.obeyed.Add(keepRefusal)):
			timer := workflow.TimerOptions{Summary: "Until the sender has heard of the refusal"}
			if err := workflow.NewTimerWithOptions(ctx, keepRefusal, timer).Get(ctx, nil); err != nil {
				return err
			}
		case c.removed:
			return nil
		default: // nothing has blocked since the inbox was seen empty
			return workflow.NewContinueAsNewError(ctx, Control, in)
		}
	}
}

type control struct {
	sync    string
	signals *inbox
	turn    workflow.Mutex

	obeying, watching bool
	obeyed            time.Time // the last signal
	refusal           error     // of the last signal
	changes           int
	removed, old      bool
}

// execute runs an activity when no other is changing the sync.
func (c *control) execute(ctx workflow.Context, start func() workflow.Future, result any) error {
	if err := c.turn.Lock(ctx); err != nil {
		return err
	}
	defer c.turn.Unlock()
	return start().Get(ctx, result)
}

func (c *control) obey(ctx workflow.Context, signal activities.Signal) {
	c.obeying = true
	c.refusal = c.execute(ctx, func() workflow.Future {
		return workflow.ExecuteActivity(asStep(ctx, string(signal)), steps.Obey, activities.ObeyInput{Sync: c.sync, Signal: signal})
	}, nil)
	c.obeying, c.obeyed = false, workflow.Now(ctx)
	c.changes++
}

func (c *control) settle(ctx workflow.Context) error {
	if err := workflow.Await(ctx, func() bool { return c.signals.empty() && !c.obeying }); err != nil {
		return err
	}
	return c.refusal
}

func (c *control) apply(ctx workflow.Context, in activities.ApplyInput) (change activities.Change, err error) {
	in.Sync = c.sync
	err = c.execute(ctx, func() workflow.Future {
		return workflow.ExecuteActivity(asStep(ctx, "Follow the file"), steps.Apply, in)
	}, &change)
	c.removed = change.Action == activities.Removed
	c.changes++
	return change, err
}

// watch looks at the sync's health when it could next be overdue, and after each change.
func (c *control) watch(ctx workflow.Context) {
	began := workflow.Now(ctx)
	for wait, seen := time.Second, 0; ; {
		timer := workflow.AwaitOptions{Timeout: wait, TimerOptions: workflow.TimerOptions{Summary: "Until the next look at its health"}}
		if _, err := workflow.AwaitWithOptions(ctx, timer, func() bool { return c.changes != seen }); err != nil {
			return
		}
		c.watching, seen = true, c.changes
		if c.execute(ctx, func() workflow.Future {
			return workflow.ExecuteActivity(asStep(ctx, "Look at its health"), steps.Watch, c.sync)
		}, &wait) != nil {
			wait = time.Hour
		}
		c.watching, c.old = false, workflow.Now(ctx).Sub(began) > renewAfter
	}
}
