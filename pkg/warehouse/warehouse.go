// Package warehouse is the contract between a sync and its destination: a
// table is loaded under a staging name, checked, and then published in one
// transaction. Each schema's SYNC_LOG table records who published what, which
// settles ownership, lost commits and races between installations.
//
// The rules are written here once. An Engine supplies the dialect.
package warehouse

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"golang.org/x/sync/semaphore"

	"github.com/hubweave/hubweave/pkg/table"
)

// Warehouse is one destination. It is safe for concurrent use.
type Warehouse struct {
	engine Engine
	// catalog lets one operation at a time create a schema or publish, because
	// uncommitted DDL blocks other connections' reads of the catalog.
	catalog *semaphore.Weighted
}

// New returns a Warehouse that owns the engine.
func New(engine Engine) *Warehouse {
	return &Warehouse{engine: engine, catalog: semaphore.NewWeighted(1)}
}

// Close releases the engine.
func (w *Warehouse) Close() error { return w.engine.Close() }

// Run says who is writing.
type Run struct {
	Sync    string `json:"sync"`
	Account int64  `json:"account"`
	// ID is unique among all installations that write to the destination.
	ID string `json:"id"`
}

// Target is a table to be published.
type Target struct {
	Table table.Table
	// Baseline is the Version that Inspect gave when the run was planned, or 0.
	Baseline int64
	// KeepObject replaces the table's rows and never the table, as is done
	// anyway for one that has a Protection.
	KeepObject bool
	// Merge, if set, replaces only some of the rows.
	Merge *Merge
}

// session is one connection, spoken to in its dialect.
type session struct {
	Dialect
	conn *sql.Conn
	db   *sql.DB
}

// connect runs op on a connection of its own.
func (s session) connect(ctx context.Context, op func(session) error) (err error) {
	if s.conn, err = s.db.Conn(ctx); err != nil {
		return err
	}
	defer func() {
		if ctx.Err() != nil {
			// A cancelled statement can leave the connection in mid-reply, so it must not be reused.
			_ = s.conn.Raw(func(any) error { return driver.ErrBadConn })
		}
		_ = s.conn.Close() // fails only when the connection has broken, which op has seen
	}()
	if setup := s.Setup(); setup != "" {
		if _, err := s.conn.ExecContext(ctx, setup); err != nil {
			return err
		}
	}
	return op(s)
}

// do runs op, and again after a passing fault, so op must be safe to repeat.
func (w *Warehouse) do(ctx context.Context, access Access, op func(session) error) error {
	return Retry(ctx, func() error { return w.once(ctx, access, op) })
}

// atMostOnce is do for an op that must not take effect twice.
func (w *Warehouse) atMostOnce(ctx context.Context, access Access, op func(session) error) error {
	return Retry(ctx, func() error {
		began := false
		err := w.once(ctx, access, func(s session) error {
			began = true
			return op(s)
		})
		if began {
			return OnlyIfUndone(err)
		}
		return err
	})
}

func (w *Warehouse) once(ctx context.Context, access Access, op func(session) error) error {
	db, release, err := w.engine.Open(ctx, access)
	if err == nil {
		err = session{Dialect: w.engine, db: db}.connect(ctx, op)
		if closing := release(); err == nil {
			err = closing
		}
	}
	var explained *Fault
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return interrupted(ctx, err)
	case errors.As(err, &explained):
		return explained
	}
	return w.engine.Explain(err)
}

// exclusively runs op while no other operation changes the catalog.
func (w *Warehouse) exclusively(ctx context.Context, op func() error) error {
	if err := w.catalog.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.catalog.Release(1)
	return op()
}
