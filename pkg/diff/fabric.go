package diff

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/hubweave/hubweave/pkg/duck"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Fabric is a schema in a Fabric Warehouse. One table at a time is streamed into the workspace.
type Fabric struct {
	Destination, Schema string
	Warehouse           *warehouse.Warehouse
	// stored is Schema as the warehouse spells it.
	stored string
	// copy names the workspace's table.
	copy string
}

// flushBytes bounds the text that the appender holds.
const flushBytes = 16 << 20

// copyTypes gives DuckDB's type for each of Fabric's that does not arrive as text.
var copyTypes = map[string]string{
	"bigint": "BIGINT", "int": "BIGINT", "smallint": "BIGINT", "tinyint": "BIGINT", "bit": "BOOLEAN", "float": "DOUBLE", "real": "FLOAT",
	"date": "TIMESTAMP", "datetime": "TIMESTAMP", "datetime2": "TIMESTAMP", "datetimeoffset": "TIMESTAMP",
}

func (f *Fabric) String() string { return f.Destination + "." + f.Schema }

func (f *Fabric) list(ctx context.Context, _ *workspace) ([]string, error) {
	tables := map[string][]string{}
	err := f.query(ctx, "SELECT TABLE_SCHEMA, TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_TYPE = 'BASE TABLE'", func(row []any) error {
		schema := fmt.Sprint(row[0])
		tables[schema] = append(tables[schema], fmt.Sprint(row[1]))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the tables of %s: %w", f, err)
	}
	f.copy = "copy_" + rand.Text()
	f.stored, err = pickSchema(f, f.Schema, tables)
	return tables[f.stored], err
}

func (f *Fabric) relation(ctx context.Context, w *workspace, table string, columns ...string) (string, error) {
	remote := f.Warehouse.Dialect()
	var selected, definitions, typed []string
	err := f.query(ctx, fmt.Sprintf(`SELECT COLUMN_NAME, DATA_TYPE, NUMERIC_PRECISION, NUMERIC_SCALE FROM INFORMATION_SCHEMA.COLUMNS
		WHERE TABLE_SCHEMA = N%s AND TABLE_NAME = N%s ORDER BY ORDINAL_POSITION`, warehouse.Literal(f.stored), warehouse.Literal(table)), func(row []any) error {
		name, kind := fmt.Sprint(row[0]), fmt.Sprint(row[1])
		if len(columns) > 0 && len(selected) > 0 && !slices.Contains(columns, name) { // a SELECT needs one column
			return nil
		}
		stored, value := fmt.Sprintf("c%d", len(selected)), fmt.Sprintf("c%d", len(selected))
		if kind == "decimal" || kind == "numeric" {
			value += fmt.Sprintf("::DECIMAL(%d, %d)", row[2], row[3])
		}
		if kind = copyTypes[kind]; kind == "" {
			kind = "VARCHAR"
		}
		selected, definitions, typed = append(selected, remote.Quote(name)), append(definitions, stored+" "+kind), append(typed, value+" AS "+duck.Quote(name))
		return nil
	})
	if err != nil {
		return "", err
	}
	if len(selected) == 0 {
		return "", errors.New("the table has just been dropped; try again")
	}
	if err := w.exec(ctx, "CREATE OR REPLACE TABLE %s (%s)", f.copy, commas(definitions)); err != nil {
		return "", err
	}
	err = w.Conn.Raw(func(conn any) error {
		appender, err := duckdb.NewAppender(conn.(driver.Conn), "scratch", "main", f.copy)
		if err != nil {
			return err
		}
		query := fmt.Sprintf("SELECT %s FROM %s.%s", commas(selected), remote.Quote(f.stored), remote.Quote(table))
		return errors.Join(f.query(ctx, query, appendTo(appender)), appender.Close())
	})
	return fmt.Sprintf("(SELECT %s FROM %s)", commas(typed), f.copy), err
}

func (f *Fabric) query(ctx context.Context, query string, row func([]any) error) error {
	return f.Warehouse.Query(ctx, query, func([]string) error { return nil }, row)
}

func appendTo(appender *duckdb.Appender) func([]any) error {
	held := 0
	return func(row []any) error {
		err := appender.AppendRow(each(row, func(value any) driver.Value {
			if text, ok := value.(string); ok {
				held += len(text)
				return strings.ToValidUTF8(text, "\uFFFD")
			}
			return value
		})...)
		if err != nil || held < flushBytes {
			return err
		}
		held = 0
		return appender.Flush()
	}
}
