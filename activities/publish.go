package activities

import (
	"context"
	"fmt"

	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Publish checks a completely loaded table against the counts in the spool,
// and puts it in place of the live one. It may be repeated. It returns the rows
// that the table then has.
func (a *Activities) Publish(ctx context.Context, in TableInput) (int64, error) {
	return planned(ctx, a, in.Run, func(ctx context.Context, p *plan.Plan, _ *watch) (int64, error) {
		destination, err := a.Connections.Warehouse(p.Destination)
		if err != nil {
			return 0, err
		}
		if err := a.publish(ctx, destination, p, in); err != nil || p.Table(in.Table).Merge == nil && p.Table(in.Table).Definition.Keep == nil {
			return in.Loading.Staging.Rows, err
		}
		published, _, err := destination.PublishedBy(ctx, p.Run, in.Table)
		return published.Rows, err
	})
}

func (a *Activities) publish(ctx context.Context, destination *warehouse.Warehouse, p *plan.Plan, in TableInput) error {
	target, err := p.Target(in.Table, a.folder(in.Run))
	if err != nil {
		return err
	}
	publication := warehouse.Publication{ReadStarted: p.Started, Filled: map[string]int64{}}
	if publication.Memo, err = p.Memo(target.Table, a.folder(in.Run)); err != nil {
		return err
	}
	for _, key := range p.Table(in.Table).Sources {
		manifest := spool.Manifest{Folder: a.folder(in.Run).In(key)}
		parts, err := manifest.CatchUp(in.Table)
		if err != nil {
			return err
		}
		if !manifest.Last.Done {
			return fmt.Errorf("part of %s has gone from the spool, so %w", p.Source(key).Label, errSuperseded)
		}
		for _, part := range parts {
			publication.Rows += part.Rows
			for i, column := range part.Columns {
				publication.Filled[column] += part.Filled[i]
			}
		}
	}
	return destination.Publish(ctx, p.Run, in.Loading.Staging, target, publication)
}
