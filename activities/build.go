package activities

import (
	"context"

	"github.com/hubweave/hubweave/pkg/plan"
)

// Build publishes a model from the tables that the run has published. It may be repeated, and returns the model's rows.
func (a *Activities) Build(ctx context.Context, in TableInput) (int64, error) {
	return planned(ctx, a, in.Run, func(ctx context.Context, p *plan.Plan, _ *watch) (int64, error) {
		destination, err := a.Connections.Warehouse(p.Destination)
		if err != nil {
			return 0, err
		}
		return p.Build(ctx, in.Table, destination, a.folder(in.Run))
	})
}
