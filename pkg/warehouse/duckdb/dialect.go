package duckdb

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hubweave/hubweave/pkg/duck"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

type dialect struct{}

func (dialect) Setup() string { return "" }

func (dialect) Quote(name string) string { return duck.Quote(name) }

func (dialect) Parameter(n int) string { return "$" + strconv.Itoa(n) }

func (dialect) Count(expression string) string { return "COUNT(" + expression + ")" }

func (dialect) Joined(value, order string) string {
	return fmt.Sprintf("string_agg(CAST(%s AS VARCHAR), ',' ORDER BY %s)", value, order)
}

func (dialect) MD5(text string) string { return "md5(" + text + ")" }

func (dialect) TimeText(timestamp string) string {
	return "strftime(" + timestamp + ", '%Y-%m-%d %H:%M:%S.%f')"
}

func (dialect) ColumnType(c table.Column) string {
	return map[table.Type]string{table.BigInt: "BIGINT", table.Bool: "BOOLEAN", table.Decimal: "DECIMAL(38,10)", table.Date: "DATE",
		table.Timestamp: "TIMESTAMP", table.Text: "VARCHAR"}[c.Type]
}

// Identity is the comment that CreateTable leaves, because DuckDB numbers its
// tables anew each time it opens a file. Names are not case-sensitive.
func (dialect) Identity(id table.ID) string {
	return fmt.Sprintf("(SELECT COALESCE(TABLE_COMMENT, '') FROM information_schema.tables WHERE table_catalog = current_database() "+
		"AND lower(table_schema) = lower(%s) AND lower(table_name) = lower(%s) LIMIT 1)", warehouse.Literal(id.Schema), warehouse.Literal(id.Name))
}

func (d dialect) CreateSchema(name string) string {
	return "CREATE SCHEMA IF NOT EXISTS " + d.Quote(name)
}

func (d dialect) CreateTable(id table.ID, definitions string) string {
	return fmt.Sprintf("CREATE TABLE %[1]s (%[2]s); COMMENT ON TABLE %[1]s IS %[3]s", warehouse.Qualified(d, id), definitions,
		warehouse.Literal("Created by hubweave as "+id.Name+". It knows its tables by this comment."))
}

func (d dialect) Rename(id table.ID, name string) string {
	return "ALTER TABLE " + warehouse.Qualified(d, id) + " RENAME TO " + d.Quote(name)
}

func (d dialect) AddColumns(id table.ID, definitions []string) string {
	alter := "ALTER TABLE " + warehouse.Qualified(d, id) + " ADD COLUMN "
	return alter + strings.Join(definitions, "; "+alter)
}

// Truncate writes the table's comment again, since two transactions that
// delete no rows would not conflict.
func (d dialect) Truncate(id table.ID, identity string) string {
	return fmt.Sprintf("COMMENT ON TABLE %[1]s IS %[2]s; DELETE FROM %[1]s", warehouse.Qualified(d, id), warehouse.Literal(identity))
}

func (d dialect) insertParts(id table.ID, parts []table.Part) string {
	paths := make([]string, len(parts))
	for i, part := range parts {
		paths[i] = duck.Pattern(part.Path)
	}
	return fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM read_parquet([%[3]s], hive_partitioning = false)",
		warehouse.Qualified(d, id), warehouse.ColumnList(d, parts[0].Columns), strings.Join(paths, ", "))
}
