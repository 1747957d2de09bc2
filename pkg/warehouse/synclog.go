package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/table"
)

const (
	logName   = "SYNC_LOG"
	logFormat = 1
)

// The values of SYNC_LOG's STEP column.
const (
	stepStaged    = "staged"
	stepPublished = "published"
	stepSwept     = "swept"
)

// SyncLog defines the SYNC_LOG table of a schema. Rows are only ever added.
func SyncLog(schema string) table.Table {
	text := func(name string, size int, source string) table.Column {
		return table.Column{Name: name, Type: table.Text, Size: size, Source: source}
	}
	return table.Table{ID: logID(schema), Grain: "step of a run", Columns: []table.Column{
		{Name: "LOGGEDAT", Type: table.Timestamp, Source: "when the step was taken"},
		text("STEP", 32, "staged, published or swept"),
		text("TABLENAME", 512, "the table that is being replaced"),
		{Name: "TABLEVERSION", Type: table.BigInt, Source: "counts the table's publishes"},
		{Name: "TABLEROWS", Type: table.BigInt, Source: "the rows published"},
		{Name: "READSTARTEDAT", Type: table.Timestamp, Source: "when reading from HubSpot began: the table is at least this fresh"},
		text("SYNCNAME", 256, "the sync that wrote the row"),
		{Name: "ACCOUNTID", Type: table.BigInt, Source: "its HubSpot account"},
		text("RUNID", 1024, "the run"),
		text("STAGINGSCHEMA", 512, "where the rows were loaded"),
		text("STAGINGTABLE", 512, "the name that they were loaded under"),
		text("LOADPATH", 64, "how they were loaded"),
		text("TABLEIDENTITY", 1024, "tells the published table from a later one of its name"),
		{Name: "STAGINGSSWEPT", Type: table.BigInt, Source: "how many of the run's staging tables are known to be gone"},
		{Name: "LOGFORMAT", Type: table.BigInt, Source: "the version of this table's format"},
		text("MEMO", 0, "JSON for the next run: sources, column meanings, cursors"),
	}}
}

func logID(schema string) table.ID { return table.ID{Schema: schema, Name: logName} }

// entry is a row of SYNC_LOG.
type entry struct {
	format      int64
	at          time.Time
	step        string
	run         Run
	table       string
	version     int64
	rows        int64
	readStarted time.Time
	staging     table.ID
	loadPath    string
	identity    string
	swept       int64
	memo        string
}

// fields points at the entry's fields in the order of SyncLog's columns.
func (e *entry) fields() []any {
	return []any{&e.at, &e.step, &e.table, &e.version, &e.rows, &e.readStarted, &e.run.Sync, &e.run.Account, &e.run.ID,
		&e.staging.Schema, &e.staging.Name, &e.loadPath, &e.identity, &e.swept, &e.format, &e.memo}
}

// sameWriter reports whether the entry is from run's sync and account.
func (e *entry) sameWriter(run Run) bool {
	return e.run.Sync == run.Sync && e.run.Account == run.Account
}

// record adds an entry. What its step does not set stays NULL.
func (s session) record(ctx context.Context, q querier, schema string, e entry) error {
	e.format, e.at = logFormat, time.Now()
	log, args := SyncLog(schema), s.arguments()
	var names, values []string
	for i, field := range e.fields() {
		column, value := log.Columns[i], ""
		switch v := field.(type) {
		case *string:
			if *v != "" {
				value = args.add(*v)
			}
		case *int64:
			if *v != 0 || v == &e.rows && e.step == stepPublished {
				value = args.add(*v)
			}
		case *time.Time:
			if !v.IsZero() { // as text, since drivers send a time with a zone
				value = "CAST(" + args.add(v.UTC().Format("2006-01-02 15:04:05.000000")) + " AS " + s.ColumnType(column) + ")"
			}
		}
		if value != "" {
			names, values = append(names, column.Name), append(values, value)
		}
	}
	_, err := q.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)",
		Qualified(s, log.ID), strings.Join(names, ", "), strings.Join(values, ", ")), args.values...)
	return err
}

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
	err := each(ctx, s.conn, query, args.values, visit)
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

func (s session) columnNames(ctx context.Context, id table.ID) ([]string, error) {
	rows, err := s.conn.QueryContext(ctx, "SELECT * FROM "+Qualified(s, id)+" WHERE 1 = 0")
	if err != nil {
		return nil, err
	}
	names, err := rows.Columns()
	return names, errors.Join(err, rows.Err(), rows.Close())
}

func checkFormat(schema string, format int64) error {
	if format <= logFormat {
		return nil
	}
	return refuse(ErrNewerFormat, "%s was written by a newer hubweave (format %d, and this one reads up to %d); upgrade hubweave",
		logID(schema), format, logFormat)
}

// withLog runs op, unless the schema has no SYNC_LOG.
func (w *Warehouse) withLog(ctx context.Context, access Access, schema string, op func(session) error) error {
	return w.do(ctx, access, func(s session) error {
		log, err := s.identities(ctx, s.conn, logID(schema))
		if err != nil || !log[0].Valid {
			return err
		}
		return op(s)
	})
}

// createLog creates the schema and its SYNC_LOG, unless another caller just has.
func (w *Warehouse) createLog(ctx context.Context, s session, schema string) error {
	return w.exclusively(ctx, func() error {
		log := SyncLog(schema)
		found, err := s.identities(ctx, s.conn, log.ID)
		if err != nil || found[0].Valid {
			return err
		}
		if _, err := s.conn.ExecContext(ctx, s.CreateSchema(schema)); err != nil {
			return err
		}
		return s.create(ctx, log.ID, log.Columns)
	})
}
