package warehouse

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/hubweave/hubweave/pkg/table"
)

const privatePrefix = "hubweave_staging_"

// privateSchema names a schema for one staging table, which it does not
// outlive. Being new, it is nobody else's and has no grants, not even ones
// that this identity could not see.
func privateSchema() string { return privatePrefix + strings.ToLower(rand.Text()[:12]) }

// private reports whether a staging table for the live schema has a schema of its own.
func private(staging table.ID, live string) bool {
	return strings.HasPrefix(staging.Schema, privatePrefix) && !strings.EqualFold(staging.Schema, live)
}

func (s session) createPrivate(ctx context.Context, schema string, protection Protection) error {
	if _, err := s.conn.ExecContext(ctx, s.CreateSchema(schema)); err != nil || protection == nil {
		return err
	}
	return protection.Seal(ctx, s.conn, schema)
}

// protection returns the live table's, if there is such a table.
func (w *Warehouse) protection(ctx context.Context, s session, st standing) (Protection, error) {
	if !st.live.Valid {
		return nil, nil
	}
	return w.engine.Protection(ctx, s.conn, st.target.Table.ID)
}

// checkUnexposed gives up a staging table that more people may have come to
// read than the live one, before more rows go into it.
func (w *Warehouse) checkUnexposed(ctx context.Context, staging Staging, target Target) error {
	return w.do(ctx, Write, func(s session) error {
		exposed, err := w.exposed(ctx, s, staging.Table, target.Table.ID)
		if err != nil || !exposed {
			return err
		}
		if err := w.discard(ctx, s, staging.Table, target.Table.Schema); err != nil {
			return err
		}
		return stagingLost("permissions changed during the run, and left %s less protected than %s", staging.Table, target.Table.ID)
	})
}

func (w *Warehouse) exposed(ctx context.Context, s session, staging, live table.ID) (bool, error) {
	if private(staging, live.Schema) {
		return w.engine.Shared(ctx, s.conn, staging)
	}
	found, err := s.identities(ctx, s.conn, live)
	if err != nil || !found[0].Valid {
		return false, err
	}
	protection, err := w.engine.Protection(ctx, s.conn, live)
	return protection != nil, err
}

// discard drops a staging table, and the schema that was made for it.
func (w *Warehouse) discard(ctx context.Context, s session, staging table.ID, live string) error {
	if err := s.drop(ctx, s.conn, staging); err != nil || !private(staging, live) {
		return err
	}
	_, err := s.conn.ExecContext(ctx, "DROP SCHEMA IF EXISTS "+s.Quote(staging.Schema))
	if err != nil && Permanent(w.engine.Explain(err)) {
		return nil // someone has put something of their own in it
	}
	return err
}
