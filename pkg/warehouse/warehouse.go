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
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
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

// Target is a table to be replaced.
type Target struct {
	Table table.Table
	// Baseline is the Version that Inspect gave when the run was planned, or 0.
	Baseline int64
}

// session is an open database, spoken to in its dialect.
type session struct {
	Dialect
	db *sql.DB
}

// do runs op, and again after a passing fault, so op must be safe to repeat.
func (w *Warehouse) do(ctx context.Context, access Access, op func(session) error) error {
	return Retry(ctx, func() error { return w.once(ctx, access, op) })
}

func (w *Warehouse) once(ctx context.Context, access Access, op func(session) error) error {
	db, release, err := w.engine.Open(ctx, access)
	if err == nil {
		err = op(session{w.engine, db})
		if closing := release(); err == nil {
			err = closing
		}
	}
	var explained *Fault
	switch {
	case err == nil, errors.As(err, &explained):
		return err
	case ctx.Err() != nil:
		return errors.Join(ctx.Err(), w.engine.Explain(err))
	}
	return w.engine.Explain(err)
}

// Retry repeats op with growing pauses for as long as its Fault asks for it.
func Retry(ctx context.Context, op func() error) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 15 * time.Second}
	for tries := 0; ; tries++ {
		err := op()
		var fault *Fault
		if !errors.As(err, &fault) || tries >= fault.Retries {
			return err
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), errors.New(err.Error()))
		}
	}
}

// exclusively runs op while no other operation changes the catalog.
func (w *Warehouse) exclusively(ctx context.Context, op func() error) error {
	if err := w.catalog.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.catalog.Release(1)
	return op()
}
