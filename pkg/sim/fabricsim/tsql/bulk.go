package tsql

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/sqlc-dev/teesql/ast"
)

// bulkFlushBytes bounds the rows that a bulk load holds in memory.
const bulkFlushBytes = 32 << 20

type bulkTarget struct {
	table   *ast.SchemaObjectName
	columns []string
}

func (r *request) insertBulk(ctx context.Context, n *ast.InsertBulkStatement) error {
	if r.engine.switches.Load().BulkCopyOff {
		return fail(22424, "INSERT is not a supported statement type.")
	}
	target := &bulkTarget{table: n.To}
	for _, d := range n.ColumnDefinitions {
		target.columns = append(target.columns, d.Column.ColumnIdentifier.Value)
	}
	_, err := r.bulkSQL(ctx, target)
	r.bulk = target
	return err
}

// BulkLoad loads the rows that follow an INSERT BULK given to Exec, in the order of its column list, and calls
// sink.Done. It fails as Exec does, and may then leave rows unread.
func (s *Session) BulkLoad(ctx context.Context, next RowReader, sink Sink) error {
	return s.serve(sink, func() error {
		r, target := &request{Session: s, sink: sink}, s.bulk
		if s.bulk = nil; target == nil {
			return fail(4022, "Bulk load data was sent without an INSERT BULK statement.")
		}
		return r.complete(ctx, func() (rows int64, err error) {
			statement, err := r.bulkSQL(ctx, target)
			if err != nil {
				return 0, err
			}
			if err := s.snapshot(ctx); err != nil {
				return 0, err
			}
			err = s.conn.Raw(func(conn any) (err error) {
				rows, err = appendAll(ctx, conn.(driver.Conn), statement, len(target.columns), next)
				return err
			})
			return rows, err
		})
	})
}

// bulkSQL is the statement that moves appended rows, which are all text, into the target.
func (r *request) bulkSQL(ctx context.Context, target *bulkTarget) (string, error) {
	table, err := r.openTable(ctx, target.table, shared)
	if err != nil {
		return "", err
	}
	t := r.translator(ctx)
	positions := t.positions(table, target.columns)
	row := make([]expr, len(positions))
	for i, position := range positions {
		row[i] = expr{sql: fmt.Sprintf("col%d", i+1), typ: textType}
		if c := table.Columns[position]; c.Type.Kind == VarBinary {
			row[i] = expr{sql: "unhex(" + row[i].sql + ")", typ: c.Type}
		}
	}
	list, columns := selectList(row)
	statement := t.insertSQL(table, positions, query{"SELECT " + list + " FROM appended_data", columns})
	return statement, t.err
}

func appendAll(ctx context.Context, conn driver.Conn, statement string, width int, next RowReader) (int64, error) {
	text, err := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	if err != nil {
		return 0, err
	}
	appender, err := duckdb.NewQueryAppender(conn, statement, "", slices.Repeat([]duckdb.TypeInfo{text}, width), nil)
	if err != nil {
		return 0, storeError(ctx, err)
	}
	rows, err := feed(ctx, appender, width, next)
	if err != nil {
		_, _ = appender.Clear(), appender.Close() // they can only repeat the failure
		return 0, err
	}
	return rows, storeError(ctx, appender.Close())
}

func feed(ctx context.Context, appender *duckdb.Appender, width int, next RowReader) (int64, error) {
	texts := make([]driver.Value, width)
	pending := 0
	for rows := int64(0); ; rows++ {
		row, err := next()
		switch {
		case errors.Is(err, io.EOF):
			return rows, storeError(ctx, appender.FlushWithCancel(ctx))
		case err != nil:
			return 0, err
		case len(row) != width:
			return 0, fail(4804, "A bulk load row has %d values for %d columns.", len(row), width)
		}
		for i, value := range row {
			if texts[i] = nil; value != nil {
				text := textOf(value)
				texts[i], pending = text, pending+len(text)+16
			}
		}
		if err = appender.AppendRow(texts...); err == nil && pending > bulkFlushBytes {
			pending, err = 0, appender.FlushWithCancel(ctx)
		}
		if err != nil {
			return 0, storeError(ctx, err)
		}
	}
}

// textOf spells a value so that DuckDB reads it back.
func textOf(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case int64:
		return strconv.FormatInt(v, 10)
	case []byte:
		return hex.EncodeToString(v)
	case time.Time: // SQL Server drops an offset, and does not convert to UTC
		return v.Format("2006-01-02 15:04:05.999999")
	}
	return fmt.Sprint(value)
}
