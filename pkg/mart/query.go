package mart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// query collects a model's common table expressions in one flat list, since
// Fabric cannot nest them, and notes the raw tables that they read.
type query struct {
	warehouse.Dialect
	tables      map[string]table.Table
	inputs      []string
	expressions []string
}

// outline returns a query that finds a model's inputs and columns, and whose SQL is of no use.
func outline(raw map[string]table.Table) *query { return &query{Dialect: noSQL{}, tables: raw} }

type noSQL struct{ warehouse.Dialect }

func (noSQL) Quote(string) string            { return "" }
func (noSQL) ColumnType(table.Column) string { return "" }
func (noSQL) Joined(_, _ string) string      { return "" }
func (noSQL) MD5(string) string              { return "" }
func (noSQL) TimeText(string) string         { return "" }

// column is a column of a result, with the expression that gives it.
type column struct {
	table.Column
	sql string
}

// String is the expression, so that a column can stand in a format.
func (c column) String() string { return c.sql }

func (c column) as(name string) column {
	c.Name = name
	return c
}

func computed(name string, kind table.Type, source, sql string) column {
	return column{table.Column{Name: name, Type: kind, Source: source}, sql}
}

// or falls back on another column where c is NULL.
func (c column) or(other column) column {
	return computed(c.Name, c.Type, c.Source+", or else "+other.Source, fmt.Sprintf("COALESCE(%s, %s)", c, other))
}

var sourceRelation = computed("source_relation", table.Text, "an empty string", "''")

func (q *query) cast(sql string, kind table.Type) string {
	return fmt.Sprintf("CAST(%s AS %s)", sql, q.ColumnType(table.Column{Type: kind}))
}

// orFalse makes a flag false where it is NULL. T-SQL has no literal for that.
func (q *query) orFalse(flag column) column {
	return flag.or(computed("", table.Bool, "false", q.cast("0", table.Bool)))
}

// idArray aggregates ids into JSON text.
func (q *query) idArray(name string, id column) column {
	return computed(name, table.Text, "each "+id.Source+", as a sorted JSON array; NULL if there is none", "CONCAT('[', "+q.Joined(id.sql, id.sql)+", ']')")
}

// selection is a SELECT.
type selection struct {
	columns []column
	// from is all that follows FROM.
	from string
	// leftOut names the raw columns for which there was no room.
	leftOut []string
}

// relation is something to select from: a raw table or a common table expression.
type relation struct {
	// sql names it in a FROM clause.
	sql     string
	columns []column
}

// get finds a column. While the inputs are being found, a raw table has none.
func (r relation) get(name string) column {
	if i := slices.IndexFunc(r.columns, func(c column) bool { return c.Name == name }); i >= 0 {
		return r.columns[i]
	}
	return column{}
}

func (r relation) except(names ...string) []column {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c column) bool { return slices.Contains(names, c.Name) })
}

// on writes a left join, for the rows whose column key equals other.
func (r relation) on(key string, other column) string {
	return fmt.Sprintf(" LEFT JOIN %s ON %s = %s", r.sql, r.get(key), other)
}

// raw returns a table of the fivetran layout.
func (q *query) raw(name string) relation {
	if !slices.Contains(q.inputs, name) {
		q.inputs = append(q.inputs, name)
	}
	r := relation{sql: warehouse.Qualified(q, q.tables[name].ID) + " AS " + q.Quote(name)}
	for _, c := range q.tables[name].Columns {
		c.Source = "`" + name + "." + c.Name + "`"
		r.columns = append(r.columns, column{c, q.Quote(name) + "." + q.Quote(c.Name)})
	}
	return r
}

// with adds a common table expression.
func (q *query) with(name string, s selection) relation {
	r, list := relation{sql: name}, make([]string, len(s.columns))
	for i, c := range s.columns {
		list[i] = c.sql + " AS " + q.Quote(c.Name)
		r.columns = append(r.columns, column{c.Column, name + "." + q.Quote(c.Name)})
	}
	q.expressions = append(q.expressions, fmt.Sprintf("%s AS (SELECT %s FROM %s)", name, strings.Join(list, ", "), s.from))
	return r
}

// grouped adds a common table expression with a row for each value of key.
func (q *query) grouped(name, from string, key column, aggregates ...column) relation {
	return q.with(name, selection{columns: append([]column{key}, aggregates...), from: from + " GROUP BY " + key.sql})
}
