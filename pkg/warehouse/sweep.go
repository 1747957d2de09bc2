package warehouse

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/hubweave/hubweave/pkg/table"
)

// abandonedAfter is how long a run must have logged nothing to count as dead.
const abandonedAfter = 48 * time.Hour

// Sweep drops the logged staging tables and uploaded files of runs that are
// closed, or that have logged nothing for 48 hours. The given run is swept
// only if closed says so. closed must not call the Warehouse.
func (w *Warehouse) Sweep(ctx context.Context, run Run, schema string, closed func(runID string) bool) error {
	var unswept map[string]time.Time
	err := w.withLog(ctx, Read, schema, func(s session) (err error) {
		unswept, err = s.unswept(ctx, schema)
		return err
	})
	for id, last := range unswept {
		if err == nil && (id != run.ID && time.Since(last) >= abandonedAfter || closed(id)) {
			swept := Run{Sync: run.Sync, Account: run.Account, ID: id}
			err = w.do(ctx, Write, func(s session) error { return w.sweepRun(ctx, s, schema, swept) })
		}
	}
	if err != nil {
		return fmt.Errorf("clean up %s: %w", schema, err)
	}
	return nil
}

// unswept finds the runs that have staged more tables than a sweep has dealt
// with, and when each last logged. Counts, unlike times, hold across machines.
func (s session) unswept(ctx context.Context, schema string) (map[string]time.Time, error) {
	query := fmt.Sprintf("SELECT RUNID, MAX(LOGGEDAT), MAX(LOGFORMAT) FROM %s GROUP BY RUNID "+
		"HAVING SUM(CASE WHEN STEP = '%s' THEN 1 ELSE 0 END) > COALESCE(MAX(STAGINGSSWEPT), 0) OR MAX(LOGFORMAT) > %d",
		Qualified(s, logID(schema)), stepStaged, logFormat)
	runs := map[string]time.Time{}
	return runs, s.readLog(ctx, schema, query, s.arguments(), func(rows *sql.Rows) error {
		var e entry
		if err := rows.Scan(orZero{&e.run.ID}, orZero{&e.at}, &e.format); err != nil {
			return err
		}
		runs[e.run.ID] = e.at
		return checkFormat(schema, e.format)
	})
}

func (w *Warehouse) sweepRun(ctx context.Context, s session, schema string, run Run) error {
	args := s.arguments()
	entries, err := s.entries(ctx, schema, "RUNID = "+args.add(run.ID), args)
	if err != nil {
		return err
	}
	renamed := map[table.ID]bool{}
	for _, e := range entries {
		if e.step == stepPublished {
			renamed[e.staging] = true // a publish that copied the rows names no staging table
		}
	}
	done := entry{step: stepSwept, run: run}
	for _, e := range entries {
		if e.step != stepStaged {
			continue
		}
		done.swept++
		if renamed[e.staging] {
			continue
		}
		if err := w.discard(ctx, s, e.staging, schema); err != nil {
			return err
		}
	}
	if err := w.engine.RemoveFiles(ctx, folder(schema, run.ID)); err != nil {
		return err
	}
	return s.record(ctx, s.conn, schema, done)
}
