package layout

import (
	"fmt"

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

// WriteFields adds an item's values to a row. One of another type than its column's fails the table.
func WriteFields(w *table.Writer, fields []Field, item *hubspot.Item) *table.Writer {
	for _, f := range fields {
		value, ok := Convert(f.Type, f.Get(item))
		if value.Write(w); !ok {
			w.Refuse(fmt.Sprintf("HubSpot's value for %s is not a %s; deselect the lookup, and report this", f.Name, f.Type))
		}
	}
	return w
}
