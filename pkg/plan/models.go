package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/mart"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// layOutModels adds the models whose inputs the run publishes, and names what the others lack.
func (p *planner) layOutModels() {
	if p.plan.Layouts.Marts == "" {
		return
	}
	for _, model := range mart.Models() {
		id := table.ID{Schema: p.plan.Layouts.Marts, Name: model.Name}
		t := Table{Baseline: p.past[id].Version, FreshAsOf: p.past[id].ReadStarted}
		raw := map[string]table.Table{}
		var lacking []string
		for _, name := range model.Inputs {
			if input := p.table(table.ID{Schema: p.plan.Layouts.Fivetran, Name: name}); input != nil {
				t.Inputs, raw[name] = append(t.Inputs, input.Definition.ID), input.Definition
			} else if !slices.Contains(lacking, mart.Selection(name)) {
				lacking = append(lacking, mart.Selection(name))
			}
		}
		if lacking != nil {
			p.noteLeftOut(model.Name, fmt.Errorf("the model needs %s", strings.Join(lacking, "; ")))
			continue
		}
		t.Definition = model.Table(id.Schema, raw)
		p.plan.Tables = append(p.plan.Tables, t)
	}
}

// Build publishes a model from its inputs, once the run has published those. It returns the model's rows.
func (p *Plan) Build(ctx context.Context, id table.ID, to *warehouse.Warehouse, run spool.Folder) (int64, error) {
	target, err := p.Target(id, run)
	if err != nil {
		return 0, err
	}
	model, raw, err := p.model(id, run)
	if err != nil {
		return 0, err
	}
	target.Table = model.Table(id.Schema, raw)
	memo, err := p.Memo(target.Table, run)
	if err != nil {
		return 0, err
	}
	return to.Build(ctx, p.Run, target, model.SQL(to.Dialect(), raw), p.Started, memo)
}

// model returns a table's model, and its inputs as they are published.
func (p *Plan) model(id table.ID, run spool.Folder) (mart.Model, map[string]table.Table, error) {
	raw := map[string]table.Table{}
	for _, input := range p.Table(id).Inputs {
		final, err := p.Target(input, run)
		if err != nil {
			return mart.Model{}, nil, err
		}
		raw[input.Name] = final.Table
	}
	models := mart.Models()
	return models[slices.IndexFunc(models, func(m mart.Model) bool { return m.Name == id.Name })], raw, nil
}
