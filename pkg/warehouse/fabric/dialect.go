package fabric

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// maxSizedText is the largest n of varchar(n), in bytes.
const maxSizedText = 8000

// dialect holds all of the T-SQL.
type dialect struct{}

// Setup bounds the wait behind a reader, which otherwise has no end.
func (dialect) Setup() string { return "SET LOCK_TIMEOUT 30000" }

func (dialect) Quote(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }

func (dialect) Parameter(n int) string { return "@p" + strconv.Itoa(n) }

func (dialect) Count(expression string) string { return "COUNT_BIG(" + expression + ")" }

// Joined casts to varchar(max), without which the result may not pass 8,000 bytes.
func (dialect) Joined(value, order string) string {
	return fmt.Sprintf("STRING_AGG(CAST(%s AS varchar(max)), ',') WITHIN GROUP (ORDER BY %s)", value, order)
}

// MD5 counts on varchar being UTF-8, as it is in both of a warehouse's collations.
func (dialect) MD5(text string) string {
	return "LOWER(CONVERT(varchar(32), HASHBYTES('MD5', " + text + "), 2))"
}

// TimeText casts first, since CONVERT writes as many decimals as the type has.
func (dialect) TimeText(timestamp string) string {
	return "CONVERT(varchar(26), CAST(" + timestamp + " AS datetime2(6)), 121)"
}

func (dialect) ColumnType(c table.Column) string {
	if c.Type == table.Text && c.Size > 0 && c.Size <= maxSizedText {
		return fmt.Sprintf("varchar(%d)", c.Size)
	}
	return map[table.Type]string{table.BigInt: "bigint", table.Bool: "bit", table.Decimal: "decimal(38,10)", table.Date: "date",
		table.Timestamp: "datetime2(6)", table.Text: "varchar(max)"}[c.Type]
}

// Identity asks for one object, where a scan of sys.tables would wait for
// every other connection's DDL. It also follows the warehouse's collation.
func (d dialect) Identity(id table.ID) string {
	return "OBJECT_ID(N" + warehouse.Literal(warehouse.Qualified(d, id)) + ")"
}

// CreateSchema goes through EXEC because CREATE SCHEMA needs a batch of its own.
func (d dialect) CreateSchema(name string) string {
	return fmt.Sprintf("IF NOT EXISTS (SELECT 1 FROM sys.schemas WHERE name = N%s) EXEC(N%s)", warehouse.Literal(name), warehouse.Literal("CREATE SCHEMA "+d.Quote(name)))
}

func (d dialect) CreateTable(id table.ID, definitions string) string {
	return "CREATE TABLE " + warehouse.Qualified(d, id) + " (" + definitions + ")"
}

// Rename does not quote the new name: brackets would become part of it.
func (d dialect) Rename(id table.ID, name string) string {
	return fmt.Sprintf("EXEC sp_rename N%s, N%s", warehouse.Literal(warehouse.Qualified(d, id)), warehouse.Literal(name))
}

func (d dialect) AddColumns(id table.ID, definitions []string) string {
	return "ALTER TABLE " + warehouse.Qualified(d, id) + " ADD " + strings.Join(definitions, ", ")
}

// Truncate passes by security policies, and locks the table until the commit.
func (d dialect) Truncate(id table.ID, _ string) string {
	return "TRUNCATE TABLE " + warehouse.Qualified(d, id)
}

// copyInto names the files on OneLake's global host, the one form that COPY
// INTO is documented to read, whichever endpoint they were uploaded through.
func (d dialect) copyInto(id table.ID, columns, files []string) string {
	sources := make([]string, len(files))
	for i, file := range files {
		sources[i] = warehouse.Literal(defaultOneLake + "/" + file)
	}
	return fmt.Sprintf("COPY INTO %s (%s) FROM %s WITH (FILE_TYPE = 'PARQUET')",
		warehouse.Qualified(d, id), warehouse.ColumnList(d, columns), strings.Join(sources, ", "))
}

// Value writes decimals, GUIDs and times of day as text.
func (dialect) Value(v any, databaseType string) (any, error) {
	switch v := v.(type) {
	case []byte:
		switch databaseType {
		case "DECIMAL", "MONEY", "SMALLMONEY":
			return string(v), nil
		case "UNIQUEIDENTIFIER":
			var id mssql.UniqueIdentifier
			err := id.Scan(v)
			return strings.ToLower(id.String()), err
		}
	case time.Time:
		if databaseType == "TIME" {
			return v.Format("15:04:05.9999999"), nil
		}
	}
	return v, nil
}
