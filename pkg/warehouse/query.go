package warehouse

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
)

// Query runs a user's statement and streams its result: the column names to
// header, then each row to row. A value is nil, a bool, an int64, a float64, a
// time.Time in UTC or a string, which is also how decimals come. The callbacks
// must not call the Warehouse, and their errors are returned as they are.
func (w *Warehouse) Query(ctx context.Context, query string, header func([]string) error, row func([]any) error) error {
	return w.QueryTyped(ctx, query, func(columns []*sql.ColumnType) error {
		names := make([]string, len(columns))
		for i, c := range columns {
			names[i] = c.Name()
		}
		return header(names)
	}, row)
}

// QueryTyped is Query with the columns' types.
func (w *Warehouse) QueryTyped(ctx context.Context, query string, header func([]*sql.ColumnType) error, row func([]any) error) error {
	var stopped error
	err := w.atMostOnce(ctx, UserQuery, func(s session) error {
		rows, err := s.conn.QueryContext(ctx, query)
		if err != nil {
			return err
		}
		stopped, err = w.stream(rows, header, row)
		if err = errors.Join(err, rows.Close()); err == nil {
			return nil
		}
		// Rows that were handed on cannot be taken back, so there is no retry.
		var fault *Fault
		if errors.As(err, &fault) || errors.As(w.engine.Explain(err), &fault) {
			return fault.final()
		}
		return err
	})
	if stopped != nil {
		return stopped
	}
	return err
}

// stream returns a callback's error and the database's apart.
func (w *Warehouse) stream(rows *sql.Rows, header func([]*sql.ColumnType) error, row func([]any) error) (stopped, broken error) {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	if err := header(columns); err != nil {
		return err, nil
	}
	for rows.Next() {
		values := make([]any, len(columns))
		if err := rows.Scan(pointers(values)...); err != nil {
			return nil, err
		}
		for i, v := range values {
			if v, err = w.engine.Value(v, columns[i].DatabaseTypeName()); err != nil {
				return nil, err
			}
			values[i] = plain(v)
		}
		if err := row(values); err != nil {
			return err, nil
		}
	}
	return nil, rows.Err()
}

// plain narrows Go's own types to those that Query yields.
func plain(v any) any {
	switch v := v.(type) {
	case nil, bool, int64, float64, string:
		return v
	case time.Time:
		return v.UTC()
	case []byte:
		return "0x" + hex.EncodeToString(v)
	case float32:
		return float64(v)
	}
	switch number := reflect.ValueOf(v); {
	case number.CanInt():
		return number.Int()
	case number.CanUint() && number.Uint() <= math.MaxInt64:
		return int64(number.Uint())
	case number.CanUint():
		return strconv.FormatUint(number.Uint(), 10)
	}
	return fmt.Sprint(v)
}

// Ping signs in and runs the least of queries.
func (w *Warehouse) Ping(ctx context.Context) error {
	return w.do(ctx, Read, func(s session) error {
		_, err := selectRow[int64](ctx, s.conn, []string{"1"}, "")
		return err
	})
}
