package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/hubweave/hubweave/pkg/notify"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
)

// Watch tells the webhook if a sync has become overdue, and returns when to look again.
func (a *Activities) Watch(ctx context.Context, name string) (time.Duration, error) {
	return step(ctx, a, name, func(ctx context.Context, _ *watch) (time.Duration, error) {
		const usually = time.Hour
		if err := a.followPause(ctx, name); err != nil {
			return 0, err
		}
		sync, err := a.Connections.Config().Job(name)
		if err != nil {
			return usually, nil // it has left the file
		}
		state, err := a.state(sync)
		switch {
		case err != nil:
			return 0, err
		case a.alert(ctx, state) != nil:
			return 5 * time.Minute, nil
		case state.OverdueAt.IsZero():
			return usually, nil
		case state.Overdue:
			return min(sync.StaleAfter, usually), nil
		}
		return min(time.Until(state.OverdueAt)+time.Second, usually), nil
	})
}

// followPause stores a pause or resume that was made on the schedule itself, as
// the Web UI does, so that it outlives Temporal's database.
func (a *Activities) followPause(ctx context.Context, sync string) error {
	standing, err := report.StandingOf(a.spool(), sync)
	if err != nil {
		return err
	}
	schedule, err := a.scheduleOf(ctx, sync).Describe(ctx)
	if err != nil || standing.Archived || standing.Paused == schedule.Schedule.State.Paused {
		return unlessNotFound(err)
	}
	standing.Paused = !standing.Paused
	return standing.Save(a.spool(), sync)
}

// alert tells the webhook of a change in a sync's health, once.
func (a *Activities) alert(ctx context.Context, state report.Sync) (err error) {
	defer func() {
		if err != nil {
			slog.Warn("The webhook was not told.", "sync", state.Sync, "error", err)
		}
	}()
	webhook, err := a.Connections.Config().Notify()
	if err != nil || webhook.URL.Reveal() == "" || state.Status == report.Archived {
		return err
	}
	a.alerting.Lock()
	defer a.alerting.Unlock()
	alerts, file := a.spool().State().In("alerts"), state.Sync+".json"
	told, err := spool.Get[notify.Event](alerts, file)
	if errors.Is(err, fs.ErrNotExist) {
		told, err = notify.Recovered, nil
	}
	event, text := health(state)
	if err != nil || event == "" || event == told {
		return err
	}
	if err := notify.Send(ctx, webhook, notify.Message{Event: event, Name: string(a.Names), Sync: state.Sync, Text: text, At: time.Now()}); err != nil {
		return err
	}
	return spool.Put(alerts, file, event)
}

// health returns no event where there is nothing to say, as for a sync that was paused while overdue.
func health(state report.Sync) (notify.Event, string) {
	success := "It has never succeeded."
	if !state.LastSuccess.IsZero() {
		success = fmt.Sprintf("It last succeeded at %s.", state.LastSuccess.UTC().Format(time.DateTime+" UTC"))
	}
	switch {
	case state.Overdue && state.Failing():
		return notify.Overdue, success + " " + state.LastRun.Failure()
	case state.Overdue:
		return notify.Overdue, success
	case state.Failing():
		return notify.Failed, state.LastRun.Failure()
	case state.Status == report.Succeeded:
		return notify.Recovered, success
	}
	return "", ""
}
