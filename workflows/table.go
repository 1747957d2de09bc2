package workflows

import (
	"context"
	"errors"
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/report"
)

// maxLoads is how often a table is loaded before a wrong count fails it.
const maxLoads = 3

// tableWork is the state of delivering one table.
type tableWork struct {
	activities.TableOutline
	sources []*source
	report  report.Table
	cancel  workflow.CancelFunc
}

func (r *run) newTable(outline activities.TableOutline) *tableWork {
	t := &tableWork{TableOutline: outline, report: report.Table{Schema: outline.Schema, Name: outline.Name, Status: report.Pending, FreshAsOf: outline.FreshAsOf}}
	if outline.Error != "" {
		t.report.Status, t.report.Error = report.TableFailed, outline.Error
	}
	for _, key := range outline.Sources {
		t.sources = append(t.sources, r.sources[key])
	}
	r.tables = append(r.tables, t)
	return t
}

// fail keeps the first cause.
func (t *tableWork) fail(cause string) {
	if !t.settled() {
		t.report.Status, t.report.Error = report.TableFailed, cause
		t.cancel()
	}
}

func (t *tableWork) read() bool {
	return !slices.ContainsFunc(t.sources, func(s *source) bool { return !s.done })
}

func (t *tableWork) starts() int {
	n := 0
	for _, s := range t.sources {
		n += s.starts
	}
	return n
}

func (r *run) deliver(ctx workflow.Context, t *tableWork) {
	if t.report.Status == report.TableFailed {
		return
	}
	fill := r.loadAndPublish
	if t.Inputs != nil {
		fill = r.build
	}
	err := r.patiently(ctx, func() error {
		for loads := 1; ; loads++ {
			if err := fill(ctx, t); loads == maxLoads || !failedAs(err, activities.StagingLost) {
				return err
			}
		}
	})
	if err != nil {
		t.fail(explain(err))
		r.settle()
		return
	}
	t.report.FreshAsOf = r.readStarted
}

func (r *run) loadAndPublish(ctx workflow.Context, t *tableWork) error {
	in := activities.TableInput{Run: r.Run, Table: t.ID}
	// A loader follows its sources while they are at work, and stands by while they are not.
	for seen := 0; in.Loading == nil || !in.Loading.Complete; {
		if err := workflow.Await(ctx, func() bool { return t.read() || !t.Widens && t.starts() > seen }); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		t.report.Status = report.Loading
		starts, read := t.starts(), t.read()
		var loading activities.Loading
		if err := workflow.ExecuteActivity(asStep(ctx, "Load "+t.Name), steps.Load, in).Get(ctx, &loading); err != nil {
			return err
		}
		if in.Loading = &loading; loading.Quiet {
			if read {
				break // no more will come, and Publish says what the spool has lost
			}
			seen = starts
		}
	}
	err := t.publish(ctx, "Publish ", steps.Publish, in)
	if err == nil {
		t.report.LoadPath = in.Loading.Staging.LoadPath
	}
	return err
}

// build publishes a model once its inputs are published.
func (r *run) build(ctx workflow.Context, t *tableWork) error {
	for _, input := range r.tables {
		if !slices.Contains(t.Inputs, input.ID) {
			continue
		}
		if err := workflow.Await(ctx, input.settled); err != nil {
			return err
		}
		if input.report.Status == report.TableFailed {
			return errors.New("it is built from " + input.Name + ", which failed")
		}
	}
	return t.publish(ctx, "Build ", steps.Build, activities.TableInput{Run: r.Run, Table: t.ID})
}

func (t *tableWork) settled() bool {
	return t.report.Status == report.TableFailed || t.report.Status == report.Published
}

// publish is not cancelled once it has begun, since only its result says
// whether the table has changed.
func (t *tableWork) publish(ctx workflow.Context, verb string, step func(context.Context, activities.TableInput) (int64, error), in activities.TableInput) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	var rows int64
	err := workflow.ExecuteActivity(asStep(ctx, verb+t.Name), step, in).Get(ctx, &rows)
	if failedAs(err, activities.GaveUp) || temporal.IsTimeoutError(err) {
		return errors.New(explain(err) + "; if only the reply was lost, the table is complete and new, and SYNC_LOG says so")
	}
	if err != nil {
		return err
	}
	t.report = report.Table{Schema: t.Schema, Name: t.Name, Status: report.Published, Rows: &rows}
	return nil
}
