package dataout

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

var eventPrefix = regexp.MustCompile(`^(e|pe\d+)_`)

// propertySource begins the Source of a property's column. The rest is the
// property's name, which is how later runs know what the column means.
const propertySource = "properties."

// Events returns the feed of an event type's table.
func (l Layout) Events(source extract.Events) []layout.Feed[*hubspot.Event] {
	t := &eventTable{positions: map[string]int{}, taken: map[string]bool{}}
	t.Table = l.table(table.Identifier("EVENTS_"+eventPrefix.ReplaceAllString(source.Type, "")), "event", []string{"ID"},
		short("ID", nameSize, "`id`"),
		short("EVENTTYPE", nameSize, "`eventType`"),
		short("OBJECTTYPEID", codeSize, "`objectType`, as a type id"),
		bigint("OBJECTID", "`objectId`"),
		timestamp("OCCURREDAT", "`occurredAt`"))
	for _, column := range l.Earlier(t.ID) {
		if name, ok := strings.CutPrefix(column.Source, propertySource); ok {
			t.add(name, column.Name)
		}
	}
	t.cover(source.Properties)

	feed := layout.Feed[*hubspot.Event]{Table: t.Table, Write: func(w *table.Writer, e *hubspot.Event) {
		w.Text(e.ID).Text(source.Type).TextOrNull(source.ObjectTypeID(e)).IntOrNull(e.ObjectID).Time(e.OccurredAt)
		for _, value := range t.arrange(e.Values) {
			w.TextOrNull(value)
		}
		l.end(w)
	}}
	if !source.Selected {
		feed.Widen = t.widen
	}
	return []layout.Feed[*hubspot.Event]{feed}
}

// eventTable is a table with a column for each property, before its last column.
type eventTable struct {
	*table.Table
	positions map[string]int  // of each property in row
	taken     map[string]bool // names of the properties' columns
	row       []string
}

func (t *eventTable) add(property, column string) {
	t.positions[property], t.taken[column] = len(t.row), true
	t.row = append(t.row, "")
	t.Columns = slices.Insert(t.Columns, len(t.Columns)-1, text(column, propertySource+property))
}

// cover gives each property a column.
func (t *eventTable) cover(properties []string) {
	t.Columns = slices.Clone(t.Columns) // parts that are being written share the old slice
	taken := func(name string) bool { return t.taken[name] }
	for _, property := range properties {
		if _, ok := t.positions[property]; !ok {
			t.add(property, table.Unique(table.Identifier("PROPERTY_"+property), taken))
		}
	}
}

func (t *eventTable) widen(e *hubspot.Event) bool {
	var unseen []string
	for _, v := range e.Values {
		if _, ok := t.positions[v.Name]; !ok {
			unseen = append(unseen, v.Name)
		}
	}
	if len(unseen) == 0 {
		return false
	}
	slices.Sort(unseen)
	t.cover(unseen)
	return true
}

func (t *eventTable) arrange(values []hubspot.Value) []string {
	clear(t.row)
	for _, v := range values {
		t.row[t.positions[v.Name]] = v.Text
	}
	return t.row
}
