package warehouse

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/table"
)

// Staging is a table that is being loaded and that readers do not use yet.
type Staging struct {
	Table table.ID `json:"table"`
	RunID string   `json:"run_id"`
	// Folder names the place for the run's uploads. It is safe in a URL.
	Folder string `json:"folder"`
	// Rows counts what has been loaded so far.
	Rows int64 `json:"rows"`
	// LoadPath says how the last rows were loaded.
	LoadPath string `json:"load_path,omitzero"`
}

// Stage creates an empty staging table under a fresh name, and drops those
// that the run made for the same table before. It refuses a table that the run
// could not publish.
func (w *Warehouse) Stage(ctx context.Context, run Run, target Target) (Staging, error) {
	id := target.Table.ID
	if err := target.Table.CheckWidth(); err != nil {
		return Staging{}, err
	}
	if strings.EqualFold(id.Name, logName) {
		return Staging{}, Refuse("%s is the name of hubweave's log and cannot hold data; deselect the source that has this name", id)
	}
	if err := w.engine.Prepare(ctx, run.ID); err != nil {
		return Staging{}, err
	}
	staging := Staging{RunID: run.ID, Folder: folder(id.Schema, run.ID)}
	err := w.do(ctx, Write, func(s session) error {
		st, err := w.makeRoom(ctx, s, run, target)
		if err != nil {
			return err
		}
		protection, err := w.protection(ctx, s, st)
		if err != nil {
			return err
		}
		staging.Table = stagingID(id)
		if protection != nil || target.KeepObject {
			staging.Table.Schema = privateSchema()
		}
		// The log comes first, so that there is never a table which no sweep knows of.
		if err := s.record(ctx, s.conn, id.Schema, entry{step: stepStaged, run: run, table: id.Name, staging: staging.Table}); err != nil {
			return err
		}
		if private(staging.Table, id.Schema) {
			if err := s.createPrivate(ctx, staging.Table.Schema, protection); err != nil {
				return err
			}
		}
		if err := s.create(ctx, staging.Table, target.Table.Columns); err != nil || protection == nil {
			return err
		}
		return protection.Mask(ctx, s.conn, table.Table{ID: staging.Table, Columns: target.Table.Columns})
	})
	if err != nil {
		return Staging{}, fmt.Errorf("stage %s: %w", id.Name, err)
	}
	return staging, nil
}

func (w *Warehouse) makeRoom(ctx context.Context, s session, run Run, target Target) (standing, error) {
	st, err := s.standing(ctx, run, target)
	if err != nil {
		return st, err
	}
	if err := st.check(); err != nil {
		return st, err
	}
	if !st.hasLog {
		return st, w.createLog(ctx, s, target.Table.Schema)
	}
	for _, earlier := range st.stagings {
		if err := w.discard(ctx, s, earlier, target.Table.Schema); err != nil {
			return st, err
		}
	}
	return st, nil
}

func stagingID(id table.ID) table.ID {
	suffix := "_STAGE_" + rand.Text()[:12]
	name := []rune(id.Name)
	return table.ID{Schema: id.Schema, Name: string(name[:min(len(name), table.MaxNameLength-len(suffix))]) + suffix}
}

func folder(schema, runID string) string {
	sum := sha256.Sum256([]byte(schema + "\x00" + runID))
	return fmt.Sprintf("%x", sum[:12])
}

// Load appends local Parquet files to a staging table and returns its new
// state. After any error the table's contents are unknown: stage anew.
func (w *Warehouse) Load(ctx context.Context, staging Staging, target Target, parts []table.Part) (Staging, error) {
	for _, group := range byColumns(parts) {
		for _, name := range group[0].Columns {
			if _, ok := target.Table.Column(name); !ok {
				return staging, Refuse("load %s: a part has the column %s and the table does not", target.Table.Name, name)
			}
		}
		if err := w.checkUnexposed(ctx, staging, target); err != nil {
			return staging, fmt.Errorf("load %s: %w", target.Table.Name, err)
		}
		loaded, err := w.append(ctx, staging, group)
		if err != nil {
			return staging, fmt.Errorf("load %s: %w", target.Table.Name, err)
		}
		staging = loaded
	}
	return staging, nil
}

// append loads one group. Repeating it would double its rows, so a failure
// is settled by counting.
func (w *Warehouse) append(ctx context.Context, staging Staging, parts []table.Part) (Staging, error) {
	after := staging
	for _, part := range parts {
		after.Rows += part.Rows
	}
	failure := w.atMostOnce(ctx, Write, func(s session) (err error) {
		after.LoadPath, err = w.engine.Append(ctx, s.conn, staging, parts)
		return err
	})
	if failure == nil || Permanent(failure) || ctx.Err() != nil {
		return after, failure
	}
	var counts []int64
	err := w.do(ctx, Read, func(s session) (err error) {
		counts, err = s.counts(ctx, staging.Table, nil)
		return err
	})
	if err != nil || counts[0] != after.Rows {
		return after, stagingLost("%v", failure)
	}
	return after, nil
}

// byColumns groups the parts that have rows by their list of columns.
func byColumns(parts []table.Part) [][]table.Part {
	var groups [][]table.Part
	for _, part := range parts {
		if part.Rows == 0 {
			continue
		}
		i := slices.IndexFunc(groups, func(g []table.Part) bool { return slices.Equal(g[0].Columns, part.Columns) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], part)
	}
	return groups
}
