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
	t := m.target.Table
	switch hidden := m.protection != nil && m.protection.HidesRows(); {
	case hidden && t.Keep != nil:
		return Refuse("%s keeps its old rows, and its security policy can hide them from hubweave; put the policy on a view of it", t.ID)
	case hidden, m.target.Merge != nil && !m.live.Valid:
		return Refuse("%s was dropped, or was given a security policy, during the run; the next run reads it in full", t.ID)
	}
	if m.target.Merge != nil && t.Keep == nil {
		if err := m.checkUntouched(ctx, s, tx); err != nil {
			return err
		}
	}
	if err := m.shape(ctx, s, tx); err != nil {
		return err
	}
	last := s.Quote(t.Columns[len(t.Columns)-1].Name)
	live, copied := Qualified(s, t.ID), " WHERE "+last+" IS NOT NULL"
	staged := s.exists(m.staging, t.ID, t.Key, "")
	statements := []string{"DELETE FROM " + live + " WHERE " + staged}
	if keep := t.Keep; keep != nil {
		if keep.Fixed {
			statements, copied = nil, copied+" AND NOT "+s.exists(t.ID, m.staging, t.Key, "")
		}
		statements = append(statements, "DELETE FROM "+live+" WHERE "+s.exists(m.staging, t.ID, t.Key[:1], " AND k."+last+" IS NULL"))
		statements = append(statements, m.updates(s)...)
	} else if err := m.clearOthers(ctx, s, tx); err != nil {
		return err
	}
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return m.copy(ctx, s, tx, copied)
}

// clearOthers removes the rows of the sources that were read in full, or are no longer selected.
func (m merge) clearOthers(ctx context.Context, s session, tx *sql.Tx) error {
	t, only, args := m.target.Table, m.target.Merge.Only, s.arguments()
	if only == nil {
		return nil
	}
	values := make([]string, len(only))
	for i, value := range only {
		values[i] = args.add(value)
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf("DELETE FROM %s WHERE %s NOT IN (%s)", Qualified(s, t.ID), s.Quote(t.Key[0]), strings.Join(values, ", ")), args.values...)
	return err
}

// updates bring the rows that stay in line with the staged ones. They follow the removal of the staged keys.
func (m merge) updates(s session) (statements []string) {
	t := m.target.Table
	truth := func(n int) string {
		return fmt.Sprintf("CAST(%d AS %s)", n, s.ColumnType(table.Column{Type: table.Bool}))
	}
	update := "UPDATE " + Qualified(s, t.ID) + " SET "
	if t.Keep.Flag != "" {
		statements = append(statements, update+fmt.Sprintf("%[1]s = %[2]s WHERE %[1]s IS NULL OR %[1]s <> %[2]s", s.Quote(t.Keep.Flag), truth(1)))
	}
	if t.Keep.Until != "" {
		group, from := t.Key[:len(t.Key)-1], s.Quote(t.Key[len(t.Key)-1])
		later := s.matching(m.staging, t.ID, group) + fmt.Sprintf(" AND k.%[1]s > %[2]s.%[1]s", from, s.Quote(t.Name))
		statements = append(statements, update+fmt.Sprintf("%s = (SELECT MIN(k.%s)%[3]s), %[4]s = %[5]s WHERE %[4]s = %[6]s AND EXISTS (SELECT 1%[3]s)",
			s.Quote(t.Keep.Until), from, later, s.Quote(t.Keep.Current), truth(0), truth(1)))
	}
	return statements
}

// matching selects, as k, the rows of a table that agree in some columns with the current row of outer.
func (s session) matching(id, outer table.ID, columns []string) string {
	equal := make([]string, len(columns))
	for i, name := range columns {
		equal[i] = fmt.Sprintf("k.%[1]s = %[2]s.%[1]s", s.Quote(name), s.Quote(outer.Name))
	}
	return fmt.Sprintf(" FROM %s AS k WHERE %s", Qualified(s, id), strings.Join(equal, " AND "))
}

func (s session) exists(id, outer table.ID, columns []string, more string) string {
	return "EXISTS (SELECT 1" + s.matching(id, outer, columns) + more + ")"
}

// Scan visits some columns of a table's rows: all, or those that have a value in the first column of its key.
func (w *Warehouse) Scan(ctx context.Context, t table.Table, value string, columns []string, visit func(*sql.Rows) error) error {
	return w.once(ctx, Read, func(s session) error {
		args, query := s.arguments(), fmt.Sprintf("SELECT %s FROM %s", ColumnList(s, columns), Qualified(s, t.ID))
		if value != "" {
			query += fmt.Sprintf(" WHERE %s = %s", s.Quote(t.Key[0]), args.add(value))
		}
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
