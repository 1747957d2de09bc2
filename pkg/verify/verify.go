// Package verify compares a sync's tables with HubSpot, and tells real
// differences from changes made since the run. It changes neither side.
//
// It shares no reading or row-writing code with a run, so that it can find a run's mistakes.
package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout/dataout"
	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Request says what to compare.
type Request struct {
	Sync      config.Sync
	HubSpot   *hubspot.Client
	Warehouse *warehouse.Warehouse
	// Sample is how many random records of each type to compare, beside those that counts put in doubt.
	Sample int
	// All compares every record.
	All bool
	// Progress is told how many of a type's records have been compared. It is called concurrently.
	Progress func(typeName string, done, total int64)
}

// atOnce bounds the types, the counts and the chunks of records that are worked on side by side.
const atOnce = 4

type verifier struct {
	Request
	store     store
	all       map[string]publications // by schema
	published publications            // in the schema of data_out
	chunks    *semaphore.Weighted     // shared by all types, to bound memory
}

// publications holds a schema's tables by name.
type publications map[string]warehouse.Published

func (v *verifier) inspect(ctx context.Context, p *plan.Plan) (all map[string]publications, err error) {
	all = map[string]publications{}
	for _, schema := range p.Schemas() {
		if all[schema], err = v.Warehouse.Inspect(ctx, p.Run, schema); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Run makes the comparison. A difference is not an error.
func Run(ctx context.Context, request Request) (*Report, error) {
	p, err := plan.Make(ctx, plan.Request{Sync: request.Sync, HubSpot: request.HubSpot, Warehouse: request.Warehouse})
	if err != nil {
		return nil, err
	}
	v := &verifier{Request: request, store: store{request.Warehouse, p.Schema}, chunks: semaphore.NewWeighted(atOnce)}
	if v.all, err = v.inspect(ctx, p); err != nil {
		return nil, err
	}
	if v.published = v.all[p.Schema]; !p.Published() {
		return nil, fmt.Errorf("the sync %[1]s has published nothing from account %[2]d to %[3]s, so there is nothing to verify; run `hubweave run %[1]s` first",
			v.Sync.Name, p.Run.Account, p.Schema)
	}

	report := &Report{Sync: v.Sync.Name}
	if err = v.countTables(ctx, p, report); err == nil {
		err = v.compareTypes(ctx, p, report)
	}
	report.OK = err == nil && !slices.ContainsFunc(report.Types, func(t Type) bool { return t.Different > 0 }) &&
		!slices.ContainsFunc(report.Tables, func(t Table) bool { return t.Problem != "" })
	if !report.OK && v.overtaken(ctx, p) {
		return nil, errors.New("a run replaced tables while they were being compared; verify again when it has ended, or pause the sync first")
	}
	if err != nil {
		return nil, err
	}
	return report, nil
}

// overtaken reports whether a table is known to have been published since the comparison began.
func (v *verifier) overtaken(ctx context.Context, p *plan.Plan) bool {
	now, err := v.inspect(ctx, p)
	return err == nil && !maps.EqualFunc(now, v.all, func(a, b publications) bool {
		return maps.EqualFunc(a, b, func(a, b warehouse.Published) bool { return a.Version == b.Version })
	})
}

// countTables compares each table's row count with the one that was logged.
func (v *verifier) countTables(ctx context.Context, p *plan.Plan, report *Report) error {
	var ids []table.ID
	for _, t := range p.Tables {
		id, name := t.Definition.ID, t.Definition.Name
		if id.Schema != p.Schema {
			name = id.String()
		}
		if published, ok := v.all[id.Schema][id.Name]; ok {
			ids, report.Tables = append(ids, id), append(report.Tables, Table{Name: name, Logged: published.Rows,
				CountOnly: name != dataout.Records && name != dataout.Values && name != dataout.History})
		} else {
			report.Skipped = append(report.Skipped, Skipped{name, "no run has published it yet"})
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, id := range ids {
		t := &report.Tables[i]
		if !v.all[id.Schema][id.Name].Exists {
			t.Problem = "it was dropped or replaced"
			continue
		}
		group.Go(func() (err error) {
			if t.Rows, err = (store{v.Warehouse, id.Schema}).count(ctx, id.Name); t.Rows != t.Logged {
				t.Problem = fmt.Sprintf("it has %d rows, and the run left %d", t.Rows, t.Logged)
			}
			return err
		})
	}
	return group.Wait()
}

func (v *verifier) compareTypes(ctx context.Context, p *plan.Plan, report *Report) error {
	if !p.Layouts.DataOut {
		report.Skipped = append(report.Skipped, Skipped{"the records' values", "only those of the data_out layout can be compared; add it to `layouts`"})
		return nil
	}
	var comparisons []*comparison
	for _, source := range p.Sources {
		if source.Objects == nil || source.Objects.IDsOnly || source.Objects.Archived {
			continue
		}
		if c, err := v.newComparison(source); err != nil {
			report.Skipped = append(report.Skipped, Skipped{source.Label, err.Error()})
		} else {
			comparisons = append(comparisons, c)
		}
	}
	failures := make([]error, len(comparisons))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, c := range comparisons {
		group.Go(func() error {
			if failures[i] = c.run(ctx); errors.As(failures[i], new(*hubspot.ScopeError)) {
				return nil // the other types can still be compared
			}
			return failures[i]
		})
	}
	err := group.Wait()
	for i, c := range comparisons {
		if failures[i] != nil {
			report.Skipped = append(report.Skipped, Skipped{c.result.Name, failures[i].Error()})
		} else {
			report.Types = append(report.Types, c.result)
		}
	}
	return err
}
