package warehouse

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/table"
)

// Merge replaces the rows of each key that is staged, and keeps the others. A
// staged row whose last column is NULL only names a key.
type Merge struct {
	// Only, if set, lists the values of the key's first column whose rows may be kept.
	Only []string `json:"only,omitempty"`
}

// Mergeable reports whether a table still has its columns and as many rows as were published,
// and a DELETE can reach them all.
func (w *Warehouse) Mergeable(ctx context.Context, t table.Table, published Published) (ok bool, err error) {
	id := t.ID
	if !published.Exists {
		return false, nil
	}
	err = w.do(ctx, Read, func(s session) error {
		protection, err := w.engine.Protection(ctx, s.conn, id)
		if err != nil || protection != nil && protection.HidesRows() {
			return err
		}
		have, err := s.columnNames(ctx, id)
		if err != nil || slices.ContainsFunc(t.Columns, func(c table.Column) bool { return !slices.Contains(have, c.Name) }) {
			return err
		}
		counts, err := s.counts(ctx, id, nil)
		ok = err == nil && counts[0] == published.Rows
		return err
	})
	return ok, err
}

// merge is a refill that clears only the rows that give way.
type merge struct{ refill }

func (m merge) apply(ctx context.Context, s session, tx *sql.Tx) error {
	t, args := m.target.Table, s.arguments()
	if !m.live.Valid || m.protection != nil && m.protection.HidesRows() {
		return Refuse("%s was dropped, or was given a security policy, during the run; the next run reads it in full", t.ID)
	}
	if err := m.checkUntouched(ctx, s, tx); err != nil {
		return err
	}
	if err := m.shape(ctx, s, tx); err != nil {
		return err
	}
	from := " FROM " + Qualified(s, t.ID)
	if only := m.target.Merge.Only; only != nil {
		values := make([]string, len(only))
		for i, value := range only {
			values[i] = args.add(value)
		}
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("DELETE%s WHERE %s NOT IN (%s)", from, s.Quote(t.Key[0]), strings.Join(values, ", ")), args.values...); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, "DELETE"+from+" WHERE "+s.hasKeyOf(m.staging, t.ID, t.Key)); err != nil {
		return err
	}
	return m.copy(ctx, s, tx, " WHERE "+s.Quote(t.Columns[len(t.Columns)-1].Name)+" IS NOT NULL")
}

// hasKeyOf is the condition that a table has the key of the current row of outer.
func (s session) hasKeyOf(id, outer table.ID, key []string) string {
	equal := make([]string, len(key))
	for i, name := range key {
		equal[i] = fmt.Sprintf("k.%[1]s = %[2]s.%[1]s", s.Quote(name), s.Quote(outer.Name))
	}
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS k WHERE %s)", Qualified(s, id), strings.Join(equal, " AND "))
}

// Scan visits some columns of a table's rows that have a value in the first column of its key.
func (w *Warehouse) Scan(ctx context.Context, t table.Table, value string, columns []string, visit func(*sql.Rows) error) error {
	return w.once(ctx, Read, func(s session) error {
		args := s.arguments()
		query := fmt.Sprintf("SELECT %s FROM %s WHERE %s = %s", ColumnList(s, columns), Qualified(s, t.ID), s.Quote(t.Key[0]), args.add(value))
		return EachRow(ctx, s.conn, query, args.values, visit)
	})
}

// checkUntouched keeps rows that someone has removed during the run from passing for the table's true state.
func (m merge) checkUntouched(ctx context.Context, s session, tx *sql.Tx) error {
	id := m.target.Table.ID
	rows, err := selectRow[int64](ctx, tx, []string{s.Count("*")}, " FROM "+Qualified(s, id))
	if err == nil && rows[0] != m.latest.rows {
		return Refuse("someone has added or removed rows of %s during the run; the next run reads it in full", id)
	}
	return err
}
