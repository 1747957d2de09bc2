// Package dataout lays tables out as HubSpot's Data Out for Fabric does.
// Values are HubSpot's text, unchanged, except in the typed tables beside them.
package dataout

import (
	"time"

	"github.com/hubweave/hubweave/pkg/table"
)

// Layout is the data_out layout of one run.
type Layout struct {
	Schema string
	// Typed adds the typed tables. With TypedOnly they take the place of the two that hold current values as text.
	Typed, TypedOnly bool
	// Ingested is the value of INGESTEDAT.
	Ingested time.Time
	// Earlier returns the columns that a table has had, so that each keeps its meaning.
	Earlier func(table.ID) []table.Column
}

// Sizes, in bytes, of text that HubSpot keeps short.
const (
	codeSize = 128
	nameSize = 1024
)

var ingestedAt = timestamp("INGESTEDAT", "the start of the run")

func (l Layout) table(name, grain string, key []string, columns ...table.Column) *table.Table {
	return &table.Table{ID: table.ID{Schema: l.Schema, Name: name}, Grain: grain, Key: key, Columns: append(columns, ingestedAt)}
}

// end adds the column that every table ends with.
func (l Layout) end(row *table.Writer) { row.Time(l.Ingested).EndRow() }

func bigint(name, source string) table.Column {
	return table.Column{Name: name, Type: table.BigInt, Source: source}
}

func flag(name, source string) table.Column {
	return table.Column{Name: name, Type: table.Bool, Source: source}
}

func timestamp(name, source string) table.Column {
	return table.Column{Name: name, Type: table.Timestamp, Source: source}
}

func text(name, source string) table.Column { return short(name, 0, source) }

func short(name string, size int, source string) table.Column {
	return table.Column{Name: name, Type: table.Text, Size: size, Source: source}
}
