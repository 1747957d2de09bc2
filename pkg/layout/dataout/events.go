package dataout

import (
	"regexp"
	"slices"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

var eventPrefix = regexp.MustCompile(`^(e|pe\d+)_`)

// Events returns the feed of an event type's table.
func (l Layout) Events(source extract.Events) []layout.Feed[*hubspot.Event] {
	definition := l.table(table.Identifier("EVENTS_"+eventPrefix.ReplaceAllString(source.Type, "")), "event", []string{"ID"},
		short("ID", nameSize, "`id`"),
		short("EVENTTYPE", nameSize, "`eventType`"),
		short("OBJECTTYPEID", codeSize, "`objectType`, as a type id"),
		bigint("OBJECTID", "`objectId`"),
		timestamp("OCCURREDAT", "`occurredAt`"))
	t := layout.NewWide(definition, l.Earlier(definition.ID))
	cover := func(properties []string) {
		for _, property := range properties {
			t.Add(propertyColumn(property), table.Text, property)
		}
	}
	cover(source.Properties)
	feed := layout.Feed[*hubspot.Event]{Table: t.Table, Write: func(w *table.Writer, e *hubspot.Event) {
		w.Text(e.ID).Text(source.Type).TextOrNull(source.ObjectTypeID(e)).IntOrNull(e.ObjectID).Time(e.OccurredAt)
		l.end(t.Write(w, e.Values))
	}}
	if !source.Selected {
		feed.Widen = func(e *hubspot.Event) bool {
			var unseen []string
			for _, v := range e.Values {
				if !t.Has(v.Name, table.Text) {
					unseen = append(unseen, v.Name)
				}
			}
			slices.Sort(unseen)
			cover(unseen)
			return len(unseen) > 0
		}
	}
	return []layout.Feed[*hubspot.Event]{feed}
}

func propertyColumn(property string) string { return table.Identifier("PROPERTY_" + property) }
