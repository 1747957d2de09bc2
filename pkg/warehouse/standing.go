package warehouse

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/hubweave/hubweave/pkg/table"
)

// standing is what the catalog and the log say about a run's right to a table.
type standing struct {
	run    Run
	target Target
	live   sql.NullString // the live table's identity
	hasLog bool

	latest   entry      // the last publish by anyone, if at or after the baseline
	rival    entry      // the last one by this sync's other runs after the baseline
	done     bool       // this run has published the table
	rows     int64      // that it left there, if so
	stagings []table.ID // what this run has staged for it
}

// standing reads the catalog before the log, so that a publish in between
// shows as a rival and not as a stranger's table.
func (s session) standing(ctx context.Context, run Run, target Target) (standing, error) {
	id := target.Table.ID
	found, err := s.identities(ctx, s.conn, id, logID(id.Schema))
	if err != nil {
		return standing{}, err
	}
	st := standing{run: run, target: target, live: found[0], hasLog: found[1].Valid}
	if !st.hasLog {
		return st, nil
	}
	return s.withHistory(ctx, st)
}

// withHistory fills in what the log says now.
func (s session) withHistory(ctx context.Context, st standing) (standing, error) {
	id, args := st.target.Table.ID, s.arguments()
	condition := fmt.Sprintf("TABLENAME = %s AND (TABLEVERSION >= %d OR RUNID = %s)", args.add(id.Name), st.target.Baseline, args.add(st.run.ID))
	entries, err := s.entries(ctx, id.Schema, condition, args)
	st.stagings = nil
	for _, e := range entries {
		switch {
		case e.step == stepStaged && e.run == st.run:
			st.stagings = append(st.stagings, e.staging)
		case e.step != stepPublished:
		case e.run == st.run:
			st.done, st.rows = true, e.rows
		case e.sameWriter(st.run) && e.version > max(st.target.Baseline, st.rival.version):
			st.rival = e
		}
		if e.version > st.latest.version {
			st.latest = e
		}
	}
	return st, err
}

// logged reports whether the live table is the one that was last published, by anyone.
func (st standing) logged() bool {
	return st.live.Valid && st.latest.version > 0 && st.latest.identity == st.live.String
}

// check refuses a table that the run may not replace.
func (st standing) check() error {
	const fix = "rename or drop it, or give the sync another `schema`"
	id := st.target.Table.ID
	switch {
	case st.rival.version > 0:
		return refuse(ErrFenced, "run %s published %s at %s, after this run was planned, so that data is kept; if two installations run the sync %q, stop one",
			st.rival.run.ID, id, st.rival.at.UTC().Format(time.RFC3339), st.run.Sync)
	case !st.live.Valid:
		return nil
	case st.latest.version == 0:
		return refuse(ErrNotOurs, "%s exists and %s has no record of it, so it is left alone; %s, or take it over with `hubweave adopt %s`", id, logName, fix, st.run.Sync)
	case !st.latest.sameWriter(st.run):
		return refuse(ErrNotOurs, "%s belongs to the sync %q of HubSpot account %d, so it is left alone; %s", id, st.latest.run.Sync, st.latest.run.Account, fix)
	case !st.logged():
		return refuse(ErrNotOurs, "%s is no longer the table that hubweave published, so it is left alone; %s, or take it over with `hubweave adopt %s`", id, fix, st.run.Sync)
	}
	return nil
}
