package tsql

import (
	"context"
	"database/sql"
	"errors"
	"math/big"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/sqlc-dev/teesql/ast"
)

func (r *request) selectRows(ctx context.Context, n *ast.SelectStatement) (count int64, err error) {
	t := r.translator(ctx)
	q := t.selectStatement(n)
	if t.err != nil {
		return 0, t.err
	}
	columns := make([]Column, len(q.columns))
	for i, c := range q.columns {
		if c.Type.Kind == 0 {
			c.Type = intType
		}
		columns[i] = Column{Name: c.Name, Type: c.Type.Type, Nullable: !c.NotNull}
	}
	if r.options.formatOnly {
		return 0, r.sink.Columns(columns)
	}
	if err := r.snapshot(ctx); err != nil {
		return 0, err
	}
	rows, err := r.conn.QueryContext(ctx, q.sql)
	if err != nil {
		return 0, storeError(ctx, err)
	}
	defer func() {
		if closeErr := rows.Close(); closeErr != nil {
			err = errors.Join(err, closeErr)
		}
	}()
	if err := r.sink.Columns(columns); err != nil {
		return 0, err
	}
	return stream(ctx, rows, len(columns), r.sink)
}

func stream(ctx context.Context, rows *sql.Rows, width int, sink Sink) (count int64, err error) {
	row, targets := make([]any, width), make([]any, width)
	for i := range row {
		targets[i] = &row[i]
	}
	for ; rows.Next(); count++ {
		if err := rows.Scan(targets...); err != nil {
			return 0, storeError(ctx, err)
		}
		for i, value := range row {
			row[i] = wireValue(value)
		}
		if err := sink.Row(row); err != nil {
			return 0, err
		}
	}
	return count, storeError(ctx, rows.Err())
}

// wireValue gives a value from DuckDB the Go type that its Kind promises.
func wireValue(value any) any {
	switch v := value.(type) {
	case int16:
		return int64(v)
	case int32:
		return int64(v)
	case float32:
		return float64(v)
	case time.Time:
		return v.UTC()
	case duckdb.Decimal:
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(v.Scale)), nil)
		return new(big.Rat).SetFrac(v.Value, unit).FloatString(int(v.Scale))
	}
	return value
}
