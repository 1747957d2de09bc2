package activities

import (
	"context"
	"fmt"

	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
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
		target, err := p.Target(in.Table, a.folder(in.Run))
		if err != nil {
			return 0, err
		}
		publication, err := publicationOf(p, target.Table, a.folder(in.Run))
		if err != nil {
			return 0, err
		}
		return destination.Publish(ctx, p.Run, in.Loading.Staging, target, publication)
	})
}

// publicationOf adds up what a run has read for a table.
func publicationOf(p *plan.Plan, final table.Table, run spool.Folder) (warehouse.Publication, error) {
	memo, err := p.Memo(final, run)
	if err != nil {
		return warehouse.Publication{}, err
	}
	publication := warehouse.Publication{ReadStarted: p.Started, Filled: map[string]int64{}, Memo: memo}
	for _, key := range p.Table(final.ID).Sources {
		manifest := spool.Manifest{Folder: run.In(key)}
		parts, err := manifest.CatchUp(final.ID)
		if err != nil {
			return publication, err
		}
		if !manifest.Last.Done {
			return publication, fmt.Errorf("part of %s has gone from the spool, so %w", p.Source(key).Label, errSuperseded)
		}
		for _, part := range parts {
			publication.Rows += part.Rows
			for i, column := range part.Columns {
				publication.Filled[column] += part.Filled[i]
			}
		}
	}
	return publication, nil
}
