package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/hubweave/hubweave/pkg/table"
)

// refill keeps the live table, and with it all that is attached to it. It
// takes three steps: shape the table, clear the rows that give way, and copy
// the staged ones. Columns that the staging table lacks stay, as NULL.
type refill struct {
	standing
	engine     Engine
	staging    table.ID
	protection Protection     // or nil
	added      []table.Column // those that the live table lacks
}

func (w *Warehouse) planRefill(ctx context.Context, s session, st standing, staging table.ID, protection Protection) (refill, error) {
	m := refill{standing: st, engine: w.engine, staging: staging, protection: protection}
	if !st.live.Valid {
		return m, nil
	}
	t := st.target.Table
	have, err := s.columnNames(ctx, t.ID)
	if err != nil {
		return m, err
	}
	for _, c := range t.Columns {
		if !slices.Contains(have, c.Name) {
			m.added = append(m.added, c)
		}
	}
	if width := len(have) + len(m.added); width > table.MaxColumns {
		return m, Refuse("%s keeps its old columns and would have %d, where %d is the limit; drop those that you no longer need, or select fewer `properties`",
			t.ID, width, table.MaxColumns)
	}
	return m, nil
}

func (refill) consumesStaging() bool { return false }

func (m refill) apply(ctx context.Context, s session, tx *sql.Tx) error {
	if err := m.shape(ctx, s, tx); err != nil {
		return err
	}
	if err := m.clear(ctx, s, tx); err != nil {
		return err
	}
	return m.copy(ctx, s, tx, "")
}

func (m refill) shape(ctx context.Context, s session, tx *sql.Tx) error {
	t := m.target.Table
	if !m.live.Valid {
		return s.createIn(ctx, tx, t.ID, t.Columns)
	}
	if len(m.added) == 0 {
		return nil
	}
	if _, err := tx.ExecContext(ctx, s.AddColumns(t.ID, s.definitions(m.added))); err != nil || m.protection == nil {
		return err
	}
	return m.protection.Extend(ctx, tx, table.Table{Columns: m.added}.ColumnNames())
}

// clear prefers DELETE, which holds up no reader. But a security policy hides
// rows from it, and on an empty table it does not conflict with a rival's. So
// it counts only if it removes just the rows that were last published.
func (m refill) clear(ctx context.Context, s session, tx *sql.Tx) error {
	id := m.target.Table.ID
	if !m.live.Valid {
		return nil
	}
	if m.latest.rows > 0 && (m.protection == nil || !m.protection.HidesRows()) {
		result, err := tx.ExecContext(ctx, "DELETE FROM "+Qualified(s, id))
		if err != nil {
			return err
		}
		if deleted, err := result.RowsAffected(); err != nil || deleted == m.latest.rows {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, s.Truncate(id, m.live.String))
	return err
}

func (m refill) copy(ctx context.Context, s session, tx *sql.Tx, where string) error {
	t := m.target.Table
	_, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM %[3]s",
		Qualified(s, t.ID), ColumnList(s, t.ColumnNames()), Qualified(s, m.staging))+where)
	if err == nil {
		return nil
	}
	return withoutValues(m.engine, err, fmt.Sprintf("if a column of %s has another type than hubweave gives it, drop that column", t.ID))
}

// withoutValues explains the failure of a statement that converts values, and so may quote one.
func withoutValues(engine Engine, err error, advice string) error {
	if fault, ok := errors.AsType[*Fault](engine.Explain(err)); ok {
		return fault
	}
	return &Fault{Message: BeforeQuotes(err.Error()) + "; " + advice}
}
