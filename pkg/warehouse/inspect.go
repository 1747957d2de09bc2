package warehouse

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/table"
)

// Published describes one publish of a table.
type Published struct {
	Table string
	RunID string
	// Version grows with every publish of the table.
	Version     int64
	Rows        int64
	ReadStarted time.Time
	At          time.Time
	Memo        string
	// LoadPath says how the rows were loaded.
	LoadPath string
	// Exists says that the table which this publish made is still there.
	Exists bool
}

// publishKey picks one publish out of a schema's log.
type publishKey struct {
	table       string
	version     int64
	memoVersion int64
}

// Inspect returns the latest publish of each table in a schema by the run's
// sync and account. It changes nothing.
func (w *Warehouse) Inspect(ctx context.Context, run Run, schema string) (map[string]Published, error) {
	return w.latest(ctx, schema, func(args *arguments) string {
		return fmt.Sprintf("SYNCNAME = %s AND ACCOUNTID = %s", args.add(run.Sync), args.add(run.Account))
	})
}

// PublishedBy reports whether the run has published the table.
func (w *Warehouse) PublishedBy(ctx context.Context, run Run, id table.ID) (Published, bool, error) {
	all, err := w.latest(ctx, id.Schema, func(args *arguments) string {
		return fmt.Sprintf("SYNCNAME = %s AND ACCOUNTID = %s AND RUNID = %s AND TABLENAME = %s",
			args.add(run.Sync), args.add(run.Account), args.add(run.ID), args.add(id.Name))
	})
	published, ok := all[id.Name]
	return published, ok, err
}

// latest finds each table's last publish among those that meet a condition.
// It reads narrow columns first, so that only those publishes' memos are read.
func (w *Warehouse) latest(ctx context.Context, schema string, condition func(*arguments) string) (map[string]Published, error) {
	all := map[string]Published{}
	err := w.withLog(ctx, Read, schema, func(s session) error {
		args := s.arguments()
		query := fmt.Sprintf("SELECT TABLENAME, MAX(TABLEVERSION), MAX(MEMOVERSION), MAX(LOGFORMAT) FROM %s WHERE LOGFORMAT > %d OR (STEP = '%s' AND %s) GROUP BY TABLENAME",
			Qualified(s, logID(schema)), logFormat, stepPublished, condition(args))
		var keys []publishKey
		err := s.readLog(ctx, schema, query, args, func(rows *sql.Rows) error {
			var key publishKey
			var format int64
			if err := rows.Scan(orZero{&key.table}, orZero{&key.version}, orZero{&key.memoVersion}, &format); err != nil {
				return err
			}
			keys = append(keys, key)
			return checkFormat(schema, format)
		})
		if err != nil {
			return err
		}
		const perStatement = 25
		for chunk := range slices.Chunk(keys, perStatement) {
			if err := s.describe(ctx, schema, chunk, all); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", logID(schema), err)
	}
	return all, nil
}

// describe adds the given publishes to all.
func (s session) describe(ctx context.Context, schema string, keys []publishKey, all map[string]Published) error {
	log, args := SyncLog(schema), s.arguments()
	var selects []string
	ids := make([]table.ID, len(keys))
	for i, key := range keys {
		ids[i] = table.ID{Schema: schema, Name: key.table}
		for _, version := range slices.Compact([]int64{key.version, key.memoVersion}) {
			// Plain equalities let a column store skip the other memos; an OR would not.
			selects = append(selects, fmt.Sprintf("SELECT %s FROM %s WHERE TABLEVERSION = %d AND TABLENAME = %s",
				strings.Join(log.ColumnNames(), ", "), Qualified(s, log.ID), version, args.add(key.table)))
		}
	}
	entries, err := s.scanEntries(ctx, schema, strings.Join(selects, " UNION ALL "), args, len(log.Columns))
	if err != nil {
		return err
	}
	live, err := s.identities(ctx, s.conn, ids...)
	if err != nil {
		return err
	}
	find := func(name string, version int64) entry {
		for _, e := range entries {
			if e.table == name && e.version == version {
				return e
			}
		}
		return entry{}
	}
	for i, key := range keys {
		e := find(key.table, key.version)
		all[key.table] = Published{Table: key.table, RunID: e.run.ID, Version: key.version, Rows: e.rows, ReadStarted: e.readStarted.UTC(), At: e.at.UTC(),
			Memo: find(key.table, key.memoVersion).memo, LoadPath: e.loadPath, Exists: live[i].Valid && live[i].String == e.identity}
	}
	return nil
}
