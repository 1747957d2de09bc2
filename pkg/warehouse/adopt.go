package warehouse

import (
	"context"
	"fmt"

	"github.com/hubweave/hubweave/pkg/table"
)

// adoptedPath is the LOADPATH of a table whose rows another tool loaded.
const adoptedPath = "adopted"

// Alterations writes the statements that ready another tool's table for hubweave.
type Alterations interface {
	// Mark, unless it is empty, gives the table an identity that no later one will have.
	Mark(identity string) string
	RenameColumn(from, to string) string
	// Convert turns a column of the type from into c, which may be NULL.
	Convert(from string, c table.Column) string
}

// Adopt logs an Adoptable table as the sync's, with a memo for the first run. It changes no row.
func (w *Warehouse) Adopt(ctx context.Context, c Candidate, memo string) error {
	id := c.wanted.Table.ID
	err := w.do(ctx, Write, func(s session) error {
		if err := w.createLog(ctx, s, id.Schema); err != nil {
			return err
		}
		return w.exclusively(ctx, func() error {
			st, err := s.standing(ctx, c.standing.run, c.wanted.Target)
			switch {
			case err != nil, st.logged() && st.latest.sameWriter(st.run):
				return err
			case st.logged(), st.live != c.standing.live:
				return refuse(ErrNotOurs, "it has been replaced or taken since it was looked at; run `hubweave adopt` again")
			}
			return s.logAdoption(ctx, st, memo)
		})
	})
	if err != nil {
		return fmt.Errorf("adopt %s: %w", id, err)
	}
	return nil
}

func (s session) logAdoption(ctx context.Context, st standing, memo string) error {
	id := st.target.Table.ID
	counts, err := s.counts(ctx, id, nil)
	if err != nil {
		return err
	}
	tx, err := s.conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // fails only when the transaction is over already
	if mark := s.Alter(id).Mark(st.live.String); mark != "" {
		if _, err := tx.ExecContext(ctx, mark); err != nil {
			return err
		}
	}
	identity, err := s.identities(ctx, tx, id)
	if err != nil {
		return err
	}
	adopted := entry{step: stepPublished, run: st.run, table: id.Name, version: max(st.latest.version, st.target.Baseline) + 1,
		rows: counts[0], loadPath: adoptedPath, identity: identity[0].String}
	adopted.setMemo(memo, st.latest)
	if err := s.record(ctx, tx, id.Schema, adopted); err != nil {
		return err
	}
	return tx.Commit()
}
