// Package table defines warehouse tables as data. One definition gives the
// Parquet schema, the DDL in each dialect and the reference page.
package table

import (
	"cmp"
	"slices"

	"github.com/hubweave/hubweave/pkg/permanent"
)

// Limits of a Fabric Warehouse. They hold for every destination, so that a
// sync that works on one works on all.
const (
	MaxColumns    = 1024
	MaxValueBytes = 16_000_000
	MaxNameLength = 128
)

// Type is a column's type, named independently of any SQL dialect.
type Type string

// The column types.
const (
	BigInt    Type = "bigint"
	Bool      Type = "bool"
	Decimal   Type = "decimal" // 38 digits, 10 of them after the point
	Date      Type = "date"
	Timestamp Type = "timestamp" // UTC, in microseconds
	Text      Type = "text"      // UTF-8
)

// Column is one column of a table. Every column is nullable.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Size is the most bytes that a Text column holds. Zero means MaxValueBytes.
	Size int `json:"size,omitzero"`
	// Source is the API field that the value comes from.
	Source string `json:"source,omitzero"`
}

// ID names a table within a destination.
type ID struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
}

func (id ID) String() string { return id.Schema + "." + id.Name }

// Compare orders tables by schema, then by name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Schema, other.Schema), cmp.Compare(id.Name, other.Name))
}

// Table is the definition of one table.
type Table struct {
	ID
	// Grain says what one row stands for.
	Grain   string   `json:"grain,omitzero"`
	Columns []Column `json:"columns"`
	// Key names the columns that identify a row, or the group of rows that
	// changes as one. It is not declared to the database.
	Key []string `json:"key,omitzero"`
	// Keep is set for a table that keeps the rows of keys that are not staged.
	Keep *Keep `json:"keep,omitzero"`
}

// Keep says how a table accumulates. A staged row whose last column is NULL
// removes every row that has its value in the key's first column.
type Keep struct {
	// Flag names a column that becomes true in the rows that are not staged.
	Flag string `json:"flag,omitzero"`
	// Fixed says that a row never changes, so a key that is there need not be written again.
	Fixed bool `json:"fixed,omitzero"`
	// Until and Current are set where each row lasts from the time in the key's
	// last column until the next row's. They name the columns that say so.
	Until   string `json:"until,omitzero"`
	Current string `json:"current,omitzero"`
}

// ColumnNames lists the columns' names in order.
func (t Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Column finds a column by its name.
func (t Table) Column(name string) (Column, bool) {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		return Column{}, false
	}
	return t.Columns[i], true
}

// CheckWidth refuses a table with more columns than a warehouse allows.
func (t Table) CheckWidth() error {
	if len(t.Columns) <= MaxColumns {
		return nil
	}
	return permanent.Errorf("%s needs %d columns and a table holds at most %d; select fewer with the sync's `properties` setting",
		t.Name, len(t.Columns), MaxColumns)
}
