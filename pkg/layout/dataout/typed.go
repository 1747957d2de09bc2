package dataout

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

// typed returns the feeds of a type's own table, and of those that it continues in.
func (l Layout) typed(source extract.Objects) (feeds []layout.Feed[*hubspot.Record]) {
	var tables []*layout.Wide
	next := func() *layout.Wide {
		name := table.Identifier("OBJECTS_" + source.Type.Name)
		if len(tables) > 0 {
			name += "_" + strconv.Itoa(len(tables)+1)
		}
		t := l.table(name, "record", []string{objectID.Name}, objectID)
		return layout.NewWide(t, l.Earlier(t.ID))
	}
	// A table that has only its two fixed columns was never published.
	for t := next(); len(tables) == 0 || len(t.Columns) > 2; t = next() {
		tables = append(tables, t)
	}
	for _, property := range source.Properties {
		kind := cmp.Or(source.Kinds[property], table.Text)
		if slices.ContainsFunc(tables, func(t *layout.Wide) bool { return t.Has(property, kind) }) {
			continue
		}
		for tables[len(tables)-1].Full() {
			tables = append(tables, next())
		}
		tables[len(tables)-1].Add(propertyColumn(property), kind, property)
	}
	for _, t := range tables {
		feeds = append(feeds, layout.Feed[*hubspot.Record]{Table: t.Table, Write: func(w *table.Writer, r *hubspot.Record) {
			l.end(t.Write(w.Int(r.ID), r.Values))
		}})
	}
	return feeds
}

func (l Layout) unparsed(source extract.Objects) layout.Feed[*hubspot.Record] {
	return layout.Feed[*hubspot.Record]{
		Shared: true,
		Table: l.table("UNPARSED_VALUES", "value that does not fit its typed column", recordKey,
			objectTypeID, objectID,
			short("NAME", nameSize, "a key of `properties`"),
			text("VALUE", "its value"),
			short("EXPECTEDTYPE", codeSize, "the column's type")),
		Write: func(w *table.Writer, r *hubspot.Record) {
			for _, v := range r.Values {
				if kind, typed := source.Kinds[v.Name]; typed {
					if _, ok := layout.Convert(kind, v.Text); !ok {
						l.end(w.Text(source.Type.ID).Int(r.ID).Text(v.Name).Text(v.Text).Text(string(kind)))
					}
				}
			}
		},
	}
}
