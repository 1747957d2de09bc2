package plan

import (
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/layout/dataout"
	"github.com/hubweave/hubweave/pkg/layout/fivetran"
	"github.com/hubweave/hubweave/pkg/table"
)

// earlier gives the columns that tables have had so far.
type earlier func(table.ID) []table.Column

// layout returns the run's layouts.
func (p *Plan) layout(columns earlier) (all layout.Several) {
	if p.Layouts.DataOut || p.Layouts.Typed {
		all = append(all, dataout.Layout{Schema: p.Schema, Ingested: p.Started, Earlier: columns, Typed: p.Layouts.Typed, TypedOnly: !p.Layouts.DataOut})
	}
	if p.Layouts.Fivetran != "" {
		all = append(all, p.fivetran(columns))
	}
	return all
}

func (p *Plan) fivetran(columns earlier) fivetran.Layout {
	return fivetran.Layout{Schema: p.Layouts.Fivetran, Account: p.Run.Account, Synced: p.Started, Earlier: columns}
}

// idsFeed feeds the table of known ids.
func (p *Plan) idsFeed(t hubspot.ObjectType) layout.Feed[*hubspot.Record] {
	return dataout.Layout{Schema: p.Schema, Ingested: p.Started}.IDs(t)
}

// recordFeeds returns every feed of a source of records.
func (p *Plan) recordFeeds(source Source, columns earlier) (feeds []layout.Feed[*hubspot.Record]) {
	objects := *source.Objects
	if source.Vanished {
		feeds = p.fivetran(columns).Vanished(objects)
		feeds[0].Widen = nil // the live records have decided the columns
		return feeds
	}
	if !objects.IDsOnly {
		feeds = p.layout(columns).Objects(objects)
	}
	if p.Incremental && !objects.Archived {
		feeds = append(feeds, p.idsFeed(objects.Type))
	}
	return feeds
}
