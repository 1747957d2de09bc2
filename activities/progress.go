package activities

import (
	"context"

	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/spool"
)

// Progress returns how far each source in a run's outline has come.
func (a *Activities) Progress(_ context.Context, run Run) ([]spool.Progress, error) {
	p, err := plan.Load(a.folder(run))
	if err != nil {
		return nil, err
	}
	return p.Progress(a.folder(run))
}
