package plan

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Survey compares what is in the sync's schemas with the tables that it would publish.
func (p *Plan) Survey(ctx context.Context, in *warehouse.Warehouse) ([]warehouse.Candidate, error) {
	wanted := make([]warehouse.Wanted, len(p.Tables))
	for i, t := range p.Tables {
		wanted[i] = warehouse.Wanted{Target: warehouse.Target{Table: t.Definition, Baseline: t.Baseline, KeepObject: p.PublishRows}, Later: p.laterColumns(t)}
	}
	run := p.Run
	run.ID = "adopt-" + rand.Text()
	var all []warehouse.Candidate
	for _, schema := range p.Schemas() {
		found, err := in.Survey(ctx, run, schema, wanted)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	for i, c := range all {
		if cause := p.Table(c.ID).Error; cause != "" && c.Status == warehouse.Adoptable {
			all[i].Refuse("", "the sync cannot fill it: %s", cause)
		}
	}
	return all, nil
}

// laterColumns returns the columns that a table of records gains once their properties have values.
func (p *Plan) laterColumns(t Table) (columns []table.Column) {
	if !t.Widens || t.Definition.Keep == nil {
		return nil
	}
	objects, layout := *p.Source(t.Sources[0]).Objects, p.fivetran(func(table.ID) []table.Column { return nil })
	for few := range slices.Chunk(objects.Properties, table.MaxColumns/2) { // so few that each gets its column at once
		objects.Properties = few
		columns = append(columns, layout.Objects(objects)[0].Table.Columns...)
	}
	return columns
}

// Adopt takes over a table from Survey. Its memo names no source, so the next run reads everything.
func Adopt(ctx context.Context, in *warehouse.Warehouse, c warehouse.Candidate) error {
	text, err := json.Marshal(memo{Format: memoFormat})
	if err != nil {
		return err
	}
	return in.Adopt(ctx, c, string(text))
}
