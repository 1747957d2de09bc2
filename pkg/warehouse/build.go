package warehouse

import (
	"context"
	"fmt"
	"time"
)

// Dialect returns the destination's own SQL, for the query of Build.
func (w *Warehouse) Dialect() Dialect { return w.engine }

// Build publishes a table with the rows of a query on others, and returns their number. The
// query is a list of common table expressions, and the last one, `model`, has the table's columns.
// It may be repeated.
func (w *Warehouse) Build(ctx context.Context, run Run, target Target, with string, readStarted time.Time, memo string) (int64, error) {
	if published, done, err := w.PublishedBy(ctx, run, target.Table.ID); done || err != nil {
		return published.Rows, err
	}
	staging, err := w.Stage(ctx, run, target)
	if err != nil {
		return 0, err
	}
	columns, p := target.Table.ColumnNames(), Publication{ReadStarted: readStarted, Memo: memo, Filled: map[string]int64{}}
	err = w.atMostOnce(ctx, Write, func(s session) error {
		insert := fmt.Sprintf("WITH %s INSERT INTO %s (%[3]s) SELECT %[3]s FROM model", with, Qualified(s, staging.Table), ColumnList(s, columns))
		if _, err := s.conn.ExecContext(ctx, insert); err != nil {
			return withoutValues(w.engine, err, "if a column that it reads has another type than hubweave gives it, drop that column")
		}
		counts, err := s.counts(ctx, staging.Table, columns)
		if err != nil {
			return err
		}
		p.Rows = counts[0]
		for i, name := range columns {
			p.Filled[name] = counts[i+1]
		}
		return nil
	})
	if err != nil {
		return 0, fmt.Errorf("build %s: %w", target.Table.Name, err)
	}
	return w.Publish(ctx, run, staging, target, p)
}
