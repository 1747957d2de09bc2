// Package mart holds the sales models of Fivetran's dbt package, as SQL on the fivetran layout.
package mart

import (
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Model is one table of the mart.
type Model struct {
	Name string
	// Inputs names the raw tables that it reads.
	Inputs []string
}

// Models lists the models.
func Models() []Model { return nil }

// Selection says how a sync comes to have a raw table, such as "lookups: owners".
func Selection(raw string) string { return raw }

// Table defines the model's table, given its inputs by name.
func (m Model) Table(schema string, _ map[string]table.Table) table.Table {
	return table.Table{ID: table.ID{Schema: schema, Name: m.Name}}
}

// SQL returns common table expressions, without WITH. The last is `model`, and has the table's columns.
func (m Model) SQL(warehouse.Dialect, map[string]table.Table) string { return "" }
