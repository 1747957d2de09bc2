// Package fivetran lays tables out as Fivetran's HubSpot connector does, with
// the names and types that its dbt package reads. The tables accumulate: what
// HubSpot no longer returns stays.
package fivetran

import (
	"time"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

// Layout is the fivetran layout of one run.
type Layout struct {
	Schema  string
	Account int64
	// Synced is the start of the run.
	Synced time.Time
	// Earlier returns the columns that a table has had, so that each keeps its meaning.
	Earlier func(table.ID) []table.Column
}

// The columns that tell what has become of a record.
const (
	Synced     = "_fivetran_synced"
	Deleted    = "_fivetran_deleted"
	ArchivedAt = "_hubweave_archived_at"
)

// codeSize is the bytes of text that HubSpot keeps short.
const codeSize = 1024

var portalID = column("portal_id", table.BigInt, "the account's `portalId`")

func column(name string, kind table.Type, source string) table.Column {
	return table.Column{Name: name, Type: kind, Source: source}
}

func code(name, source string) table.Column {
	return table.Column{Name: name, Type: table.Text, Size: codeSize, Source: source}
}

// table defines a table whose first columns are its key.
func (l Layout) table(name, grain string, key int, keep *table.Keep, columns ...table.Column) *table.Table {
	return &table.Table{ID: table.ID{Schema: l.Schema, Name: name}, Grain: grain, Keep: keep, Key: table.Table{Columns: columns[:key]}.ColumnNames(),
		Columns: append(columns, column(Synced, table.Timestamp, "the start of the run that wrote the row"))}
}

// end adds the column that every table ends with.
func (l Layout) end(row *table.Writer) { row.Time(l.Synced).EndRow() }

// LinkTypes has no table here.
func (Layout) LinkTypes(extract.Pair) []layout.Feed[*hubspot.LinkType] { return nil }

// Events have no table here.
func (Layout) Events(extract.Events) []layout.Feed[*hubspot.Event] { return nil }
