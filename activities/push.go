package activities

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/permanent"
	"github.com/hubweave/hubweave/pkg/push"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
)

// PushOptions are what the command line adds to a push's settings.
type PushOptions struct {
	// Full sends the rows that have not changed too.
	Full bool `json:"full,omitempty"`
	// Confirmed is how many records the user has agreed to delete.
	Confirmed int64 `json:"confirmed,omitempty"`
}

// PreparePush reads a push's source into Parquet, and checks and converts its rows.
// It returns the task queue for sending them, unless that is the run's own.
func (a *Activities) PreparePush(ctx context.Context, run Run, options PushOptions) (string, error) {
	return step(ctx, a, run.Sync, func(ctx context.Context, w *watch) (string, error) {
		saved, err := push.Saved(a.folder(run))
		if err == nil && !saved {
			err = a.preparePush(ctx, run, options, w)
		}
		if err != nil {
			return "", err
		}
		return a.OpenBudget(ctx)
	})
}

func (a *Activities) preparePush(ctx context.Context, run Run, options PushOptions, w *watch) error {
	if err := a.refuseArchived(run.Sync); err != nil {
		return err
	}
	request, account, err := a.Connections.PushRequest(run.Sync)
	if err != nil {
		return err
	}
	limit := int64(request.Push.MaxDeletes)
	if request.Push.Operation == config.Delete && limit == 0 && options.Confirmed == 0 {
		return &config.Error{Path: "pushes." + run.Sync, Cause: "nobody has confirmed this delete", Fix: "run it with `hubweave push`, or set `max_deletes`"}
	}
	request.Run, request.Full, request.Alive = a.folder(run), options.Full, func() { w.moved(spool.Progress{}) }
	p, err := push.Prepare(ctx, request)
	if err != nil {
		return a.unlessRotated(account, err)
	}
	defer p.Close()
	account.Is(p.Account)
	if err := cmp.Or(a.BindAccount(ctx, p.Account), p.Allow(limit), p.Allow(options.Confirmed)); err != nil {
		return err
	}
	return p.Save(a.spool(), a.folder(run))
}

// SendPush writes the rows of a prepared push, from where an earlier attempt stopped.
func (a *Activities) SendPush(ctx context.Context, run Run) error {
	_, err := step(ctx, a, run.Sync, func(ctx context.Context, w *watch) (none struct{}, _ error) {
		p, err := push.Load(a.folder(run))
		if errors.Is(err, fs.ErrNotExist) {
			err = permanent.Error("the push's files have gone from the spool, so what it had written is not known; check HubSpot before you run it again")
		}
		if err != nil {
			return none, err
		}
		defer p.Close()
		account, err := a.Connections.HubSpot()
		if err != nil {
			return none, err
		}
		defer a.noteQuota(account)
		if err = account.Confirm(ctx, p.Account); err == nil {
			most := int64(-1)
			if w.failing() {
				most = w.records() // passing over what is done already is no progress
			}
			err = p.Send(ctx, account.Client, a.folder(run), func(rows int64) {
				if rows > most {
					w.moved(spool.Progress{Records: rows, Total: p.Rows.Rows})
				}
			})
		}
		return none, a.unlessRotated(account, err)
	})
	return err
}

// ConcludePush adds to a report what became of each row, and writes the rejects file.
func (a *Activities) ConcludePush(ctx context.Context, outcome report.Run) (report.Run, error) {
	return step(ctx, a, outcome.Sync, func(ctx context.Context, _ *watch) (report.Run, error) {
		folder := a.folder(Run{outcome.Sync, outcome.RunID})
		if saved, err := push.Saved(folder); !saved {
			return outcome, err // it failed before it had a plan
		}
		p, err := push.Load(folder)
		if errors.Is(err, spool.ErrMissing) {
			err = permanent.Error(err.Error())
		}
		if err == nil {
			defer p.Close()
			err = p.Conclude(ctx, a.spool(), folder, &outcome)
		}
		return outcome, err
	})
}
