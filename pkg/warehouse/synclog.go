package warehouse

import (
	"context"
	"crypto/sha256"
	"fmt"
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
		{Name: "TABLEROWS", Type: table.BigInt, Source: "the rows that the table then had"},
		{Name: "READSTARTEDAT", Type: table.Timestamp, Source: "when reading from HubSpot began: the table is at least this fresh, and an incremental run goes on from here"},
		text("SYNCNAME", 256, "the sync that wrote the row"),
		{Name: "ACCOUNTID", Type: table.BigInt, Source: "its HubSpot account"},
		text("RUNID", 1024, "the run"),
		text("STAGINGSCHEMA", 512, "where the rows were loaded"),
		text("STAGINGTABLE", 512, "the name that they were loaded under"),
		text("LOADPATH", 64, "how they were loaded"),
		text("TABLEIDENTITY", 1024, "tells the published table from a later one of its name"),
		{Name: "STAGINGSSWEPT", Type: table.BigInt, Source: "how many of the run's staging tables are known to be gone"},
		{Name: "LOGFORMAT", Type: table.BigInt, Source: "the version of this table's format"},
		text("MEMOHASH", 64, "the SHA-256 of the memo"),
		{Name: "MEMOVERSION", Type: table.BigInt, Source: "the TABLEVERSION whose row holds the memo, which is not repeated while it stays the same"},
		text("MEMO", 0, "JSON for the next run, such as sources and column meanings"),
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
	memoHash    string
	memoVersion int64
	memo        string
}

// fields points at the entry's fields in the order of SyncLog's columns.
func (e *entry) fields() []any {
	return []any{&e.at, &e.step, &e.table, &e.version, &e.rows, &e.readStarted, &e.run.Sync, &e.run.Account, &e.run.ID,
		&e.staging.Schema, &e.staging.Name, &e.loadPath, &e.identity, &e.swept, &e.format, &e.memoHash, &e.memoVersion, &e.memo}
}

// sameWriter reports whether the entry is from run's sync and account.
func (e *entry) sameWriter(run Run) bool {
	return e.run.Sync == run.Sync && e.run.Account == run.Account
}

// setMemo points at the previous publish's memo if it is the same. A column
// store reads and rewrites values in blocks, so copies would slow every run.
func (e *entry) setMemo(memo string, previous entry) {
	e.memoHash = fmt.Sprintf("%x", sha256.Sum256([]byte(memo)))
	if e.memoHash == previous.memoHash {
		e.memoVersion = previous.memoVersion
	} else {
		e.memoVersion, e.memo = e.version, memo
	}
}

// record adds an entry. What its step does not set stays NULL.
func (s session) record(ctx context.Context, q Querier, schema string, e entry) error {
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
