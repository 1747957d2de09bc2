package layout

import (
	"fmt"
	"time"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/table"
)

// Field is a column that is filled from an item.
type Field struct {
	table.Column
	Get func(*hubspot.Item) string
}

// At returns a column that holds the field at a path.
func At(column table.Column, path string) Field {
	if column.Source == "" {
		column.Source = "`" + path + "`"
	}
	return Field{column, func(item *hubspot.Item) string { return item.Get(path).Text() }}
}

// Columns returns the fields' columns.
func Columns(fields []Field) []table.Column {
	columns := make([]table.Column, len(fields))
	for i, f := range fields {
		columns[i] = f.Column
	}
	return columns
}

// ItemFeed feeds a shared table whose columns are the fields and then a time. Rows gives
// an entry's rows; without it, the entry is the row. A value that does not fit its column fails the table.
func ItemFeed(t *table.Table, fields []Field, rows func(*hubspot.Item) []*hubspot.Item, loaded time.Time) Feed[*hubspot.Item] {
	if rows == nil {
		rows = func(item *hubspot.Item) []*hubspot.Item { return []*hubspot.Item{item} }
	}
	return Feed[*hubspot.Item]{Shared: true, Table: t, Write: func(w *table.Writer, item *hubspot.Item) {
		for _, row := range rows(item) {
			for _, f := range fields {
				value, ok := Convert(f.Type, f.Get(row))
				if value.Write(w); !ok {
					w.Refuse(fmt.Sprintf("HubSpot's value for %s is not a %s; deselect the lookup, and report this", f.Name, f.Type))
				}
			}
			w.Time(loaded).EndRow()
		}
	}}
}

// Each gives an entry a row for each entry of its array at a path.
func Each(path string) func(*hubspot.Item) []*hubspot.Item {
	return func(item *hubspot.Item) []*hubspot.Item { return item.Each(path) }
}
