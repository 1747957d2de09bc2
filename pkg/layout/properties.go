package layout

import (
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/table"
)

// propertySource begins the Source of a property's column. The rest is the
// property's name, which is how later runs know what the column means.
const propertySource = "properties."

// PropertyColumn returns a column for a property.
func PropertyColumn(name string, kind table.Type, property string) table.Column {
	return table.Column{Name: name, Type: kind, Source: propertySource + property}
}

// PropertyOf returns the property that a column holds, if it holds one.
func PropertyOf(c table.Column) (string, bool) { return strings.CutPrefix(c.Source, propertySource) }

// Wide is a table with a column for each of some properties, before its last column.
type Wide struct {
	*table.Table
	first     int              // of the properties' columns
	positions map[string][]int // in row, by property: one for each type that it has had
	taken     map[string]bool  // names of columns
	row       []string
}

// NewWide adds to a table the columns of properties that it had before, so that each keeps its meaning.
func NewWide(t *table.Table, earlier []table.Column) *Wide {
	w := &Wide{Table: t, first: len(t.Columns) - 1, positions: map[string][]int{}, taken: map[string]bool{}}
	for _, c := range t.Columns {
		w.taken[c.Name] = true
	}
	for _, c := range earlier {
		if property, ok := PropertyOf(c); ok {
			w.Add(c.Name, c.Type, property)
		}
	}
	return w
}

// Has reports whether a property has a column of a type.
func (w *Wide) Has(property string, kind table.Type) bool {
	return slices.ContainsFunc(w.positions[property], func(i int) bool { return w.Columns[w.first+i].Type == kind })
}

// Full reports whether the table can take no more columns.
func (w *Wide) Full() bool { return len(w.Columns) >= table.MaxColumns }

// Add gives a property a column of a type, unless it has one. The name gets a suffix if it is taken.
func (w *Wide) Add(name string, kind table.Type, property string) {
	if w.Has(property, kind) {
		return
	}
	if len(w.Columns) <= table.MaxColumns { // past that the table fails, and suffixes and copies would only take long
		name = table.Unique(name, func(name string) bool { return w.taken[name] })
		w.Columns = slices.Clip(w.Columns) // parts that are being written share the old slice
	}
	w.positions[property], w.taken[name], w.row = append(w.positions[property], len(w.row)), true, append(w.row, "")
	w.Columns = slices.Insert(w.Columns, len(w.Columns)-1, PropertyColumn(name, kind, property))
}

// Write adds the properties' columns to a row. A value that does not fit is NULL.
func (w *Wide) Write(to *table.Writer, values []hubspot.Value) *table.Writer {
	clear(w.row)
	for _, v := range values {
		for _, i := range w.positions[v.Name] {
			w.row[i] = v.Text
		}
	}
	for i, text := range w.row {
		if text == "" {
			to.Null()
			continue
		}
		value, _ := Convert(w.Columns[w.first+i].Type, text)
		value.Write(to)
	}
	return to
}
