package warehouse

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
)

// entries reads the rows that meet a condition, without their memos. The same
// statement looks for rows in a newer format.
func (s session) entries(ctx context.Context, schema, condition string, args *arguments) ([]entry, error) {
	names := SyncLog(schema).ColumnNames()
	names = names[:len(names)-1]
	query := fmt.Sprintf("SELECT %s FROM %s WHERE LOGFORMAT > %d OR (%s)",
		strings.Join(names, ", "), Qualified(s, logID(schema)), logFormat, condition)
	return s.scanEntries(ctx, schema, query, args, len(names))
}

// scanEntries runs a query for the first width columns of SYNC_LOG.
func (s session) scanEntries(ctx context.Context, schema, query string, args *arguments, width int) ([]entry, error) {
	var found []entry
	err := s.readLog(ctx, schema, query, args, func(rows *sql.Rows) error {
		var e entry
		fields := e.fields()[:width]
		for i, field := range fields {
			fields[i] = orZero{field}
		}
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		found = append(found, e)
		return checkFormat(schema, e.format)
	})
	return found, err
}

// orZero scans into a field of an entry, which NULL leaves at zero.
type orZero struct{ field any }

func (z orZero) Scan(v any) error {
	switch field := z.field.(type) {
	case *string:
		return scanOrZero(field, v)
	case *int64:
		return scanOrZero(field, v)
	}
	return scanOrZero(z.field.(*time.Time), v)
}

func scanOrZero[T any](field *T, v any) error {
	var nullable sql.Null[T]
	err := nullable.Scan(v)
	*field = nullable.V
	return err
}

// readLog runs a query on SYNC_LOG. Only if that fails does it spend a
// statement on whether the table is a log at all.
func (s session) readLog(ctx context.Context, schema, query string, args *arguments, visit func(*sql.Rows) error) error {
	err := EachRow(ctx, s.conn, query, args.values, visit)
	if err == nil || Permanent(err) {
		return err
	}
	log := SyncLog(schema)
	have, probing := s.columnNames(ctx, log.ID)
	switch {
	case probing != nil, slices.Equal(have, log.ColumnNames()):
		return err
	case slices.Contains(have, "LOGFORMAT"):
		newest, probing := selectRow[sql.NullInt64](ctx, s.conn, []string{"MAX(LOGFORMAT)"}, " FROM "+Qualified(s, log.ID))
		if probing == nil && newest[0].Int64 > logFormat {
			return checkFormat(schema, newest[0].Int64)
		}
	}
	return refuse(ErrNotOurs, "%s does not have the columns of hubweave's log, so it is left alone; rename it, or give the sync another `schema`", log.ID)
}

func checkFormat(schema string, format int64) error {
	if format <= logFormat {
		return nil
	}
	return refuse(ErrNewerFormat, "%s was written by a newer hubweave (format %d, and this one reads up to %d); upgrade hubweave",
		logID(schema), format, logFormat)
}
