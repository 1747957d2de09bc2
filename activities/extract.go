package activities

import (
	"context"
	"fmt"
	"time"

	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
)

// stretch is how long one call of Extract works before it reports back.
const stretch = 10 * time.Minute

// ExtractInput names a source of a run.
type ExtractInput struct {
	Run    Run    `json:"run"`
	Source string `json:"source"`
}

// Extract reads a source into Parquet parts, from its last checkpoint on. Call
// it again until the result is Done.
func (a *Activities) Extract(ctx context.Context, in ExtractInput) (spool.Progress, error) {
	return planned(ctx, a, in.Run, func(ctx context.Context, p *plan.Plan, w *watch) (spool.Progress, error) {
		account, err := a.Connections.HubSpot()
		if err != nil {
			return spool.Progress{}, err
		}
		defer a.noteQuota(account)
		out, err := spool.Resume(a.folder(in.Run).In(in.Source))
		if err != nil {
			return spool.Progress{}, err
		}
		defer out.Close()
		if out.Last.Done {
			return out.Last.Progress, nil // only the last attempt's result was lost
		}

		source := p.Source(in.Source)
		if err = account.Confirm(ctx, p.Run.Account); err == nil {
			job := &extract.Job{Client: account.Client, Crowd: &a.crowd, Out: out, Until: time.Now().Add(stretch), Alive: w.moved}
			err = p.Read(ctx, source, job, a.folder(in.Run))
		}
		if err != nil {
			return spool.Progress{}, fmt.Errorf("%s: %w", source.Label, a.unlessRotated(account, err))
		}
		return out.Last.Progress, nil
	})
}

// noteQuota leaves what HubSpot last said of the day's quota where every process can read it.
func (a *Activities) noteQuota(account *connect.Account) {
	if daily, left, at := account.Quota(); daily > 0 {
		_ = report.Quota{Daily: daily, Left: left, At: at}.Save(a.spool()) // it is only for show
	}
}
