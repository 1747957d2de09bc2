package warehouse

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/hubweave/hubweave/pkg/table"
)

// Publication says what a staging table must hold, and what to log with it.
type Publication struct {
	Rows int64
	// Filled counts the values that are not NULL, by column. A column that is
	// left out must have none.
	Filled      map[string]int64
	ReadStarted time.Time
	// Memo is the caller's own text, which Inspect gives back. It is stored only
	// when it changes, so a long one should hold nothing that differs on every run.
	Memo string
}

// Publish checks a staging table's counts and makes it the live table, in one
// transaction with the row in SYNC_LOG. If the run has already published the
// table, it succeeds and does nothing.
func (w *Warehouse) Publish(ctx context.Context, run Run, staging Staging, target Target, p Publication) error {
	if len(p.Memo) > table.MaxValueBytes {
		return &table.LimitError{Reason: fmt.Sprintf("the %s entry for %s is longer than %d bytes; select fewer sources or properties",
			logName, target.Table.Name, table.MaxValueBytes)}
	}
	err := w.do(ctx, Write, func(s session) error {
		// Counting takes longest, so tables do it side by side. Its verdict
		// waits, because a staging table is also gone once it is published.
		miscount := s.checkCounts(ctx, staging, target.Table, p)
		return w.exclusively(ctx, func() error {
			st, err := s.standing(ctx, run, target)
			if err != nil || st.done {
				return err
			}
			if err := st.check(); err != nil {
				return err
			}
			if miscount != nil {
				return miscount
			}
			if !st.hasLog {
				return stagingLost("%s was dropped during the run", logID(target.Table.Schema))
			}
			return s.commit(ctx, st, staging, p)
		})
	})
	if err != nil {
		return fmt.Errorf("publish %s: %w", target.Table.Name, err)
	}
	return nil
}

// checkCounts compares each column too, since a load fills a column whose name
// it cannot match with NULLs and reports no error.
func (s session) checkCounts(ctx context.Context, staging Staging, t table.Table, p Publication) error {
	columns := t.ColumnNames()
	counts, err := s.counts(ctx, staging.Table, columns)
	if err != nil {
		if found, probing := s.identities(ctx, s.conn, staging.Table); probing == nil && !found[0].Valid {
			return stagingLost("%s is gone", staging.Table)
		}
		return err
	}
	if counts[0] != p.Rows {
		return stagingLost("%s holds %d rows where %d were read", staging.Table, counts[0], p.Rows)
	}
	for i, name := range columns {
		if counts[i+1] != p.Filled[name] {
			return stagingLost("%s holds %d values in %s where %d were read", staging.Table, counts[i+1], name, p.Filled[name])
		}
	}
	return nil
}

// commit changes the live table and logs it, both or neither.
func (s session) commit(ctx context.Context, st standing, staging Staging, p Publication) error {
	id := st.target.Table.ID
	tx, err := s.conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // fails only when the transaction is over already
	if err := s.swap(ctx, tx, st, staging); err != nil {
		return err
	}
	// The table is now locked, so a rival has either committed or must wait.
	// This transaction's snapshot may be older than that commit: look from outside.
	var now standing
	err = s.connect(ctx, func(outside session) (err error) {
		now, err = outside.withHistory(ctx, st)
		return err
	})
	if err != nil || now.done {
		return err
	}
	if err := now.check(); err != nil {
		return err
	}
	identity, err := s.identities(ctx, tx, id)
	if err != nil {
		return err
	}
	published := entry{step: stepPublished, run: st.run, table: id.Name,
		version: max(now.latest.version, st.target.Baseline) + 1, rows: p.Rows, readStarted: p.ReadStarted,
		staging: staging.Table, loadPath: staging.LoadPath, identity: identity[0].String}
	published.setMemo(p.Memo, now.latest)
	if err := s.record(ctx, tx, id.Schema, published); err != nil {
		return err
	}
	return tx.Commit()
}

// swap puts the staging table in the live one's place. It drops only a table
// that was seen to be ours: one that has appeared since fails the rename.
func (s session) swap(ctx context.Context, tx *sql.Tx, st standing, staging Staging) error {
	id := st.target.Table.ID
	if st.live.Valid {
		if err := s.drop(ctx, tx, id); err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, s.Rename(staging.Table, id.Name))
	return err
}
