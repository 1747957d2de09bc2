package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/table"
)

// layOutTables finds the tables that the sources feed.
func (p *planner) layOutTables() {
	l := p.plan.layout(p.past.columns)
	for _, source := range p.plan.Sources {
		switch {
		case source.Pair != nil:
			feed(p, source, l.Links(*source.Pair))
			feed(p, source, l.LinkTypes(*source.Pair))
		case source.Events != nil:
			feed(p, source, l.Events(*source.Events))
		case source.Lookup != nil:
			feed(p, source, l.Items(*source.Lookup))
		default:
			feed(p, source, p.plan.recordFeeds(source, p.past.columns))
		}
	}
	p.noteIdleSources()
	p.layOutModels()
	slices.SortFunc(p.plan.Tables, func(a, b Table) int { return a.Definition.Compare(b.Definition.ID) })

	for _, id := range p.past.tables() {
		if t := p.table(id); t != nil {
			for _, notice := range p.past.deselected(*t) {
				if !slices.Contains(p.plan.Notices, notice) {
					p.plan.Notices = append(p.plan.Notices, notice)
				}
			}
		} else if p.past[id].Exists {
			p.plan.Stale = append(p.plan.Stale, report.Table{Schema: id.Schema, Name: id.Name, Status: report.Stale, FreshAsOf: p.past[id].ReadStarted})
		}
	}
}

// noteIdleSources names the sources that the sync's layouts have no table for. A run does not read them.
func (p *planner) noteIdleSources() {
	for _, source := range p.plan.Sources {
		if len(p.tablesOf(source)) == 0 && (source.Objects == nil || !source.Objects.IDsOnly) && (source.Lookup == nil || !source.optional) {
			p.noteLeftOut(source.Label, errors.New("the fivetran layout has no table for it; add data_out to `layouts`"))
		}
	}
}

func (p *planner) table(id table.ID) *Table {
	if i := slices.IndexFunc(p.plan.Tables, func(t Table) bool { return t.Definition.ID == id }); i >= 0 {
		return &p.plan.Tables[i]
	}
	return nil
}

// feed adds a source to the tables of its feeds.
func feed[T any](p *planner, source Source, feeds []layout.Feed[T]) {
	for _, f := range feeds {
		t := p.table(f.Table.ID)
		switch {
		case t == nil:
			p.plan.Tables = append(p.plan.Tables, Table{Definition: *f.Table, Baseline: p.past[f.Table.ID].Version,
				FreshAsOf: p.past[f.Table.ID].ReadStarted, Widens: f.Widen != nil})
			t = p.table(f.Table.ID)
		case !f.Shared:
			t.Error = fmt.Sprintf("%s and %s would both be the table %s; put one of them in another sync",
				p.source(t.Sources[0]).Label, source.Label, f.Table.Name)
		}
		if err := f.Table.CheckWidth(); err != nil {
			t.Error = err.Error()
		}
		t.Sources = append(t.Sources, source.Key)
		t.Error = cmp.Or(t.Error, source.Error)
	}
}
