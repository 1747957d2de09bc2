package tsql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// transaction is an explicit transaction, or the one around a single statement.
//
// DuckDB fails the second of two deletes at once, while Fabric lets both run and fails the later commit. So a delete
// only records its rows as tombstones, which no other transaction sees, and the commit removes them.
type transaction struct {
	id        uint64 // 0 for a single statement
	started   bool   // DuckDB has taken its snapshot
	start     uint64 // the last commit in that snapshot
	changes   map[int64]*object
	rewritten map[int64]*object // the tables updated or deleted from
	dropped   []*object         // tables
}

func newTransaction(id uint64) *transaction {
	return &transaction{id: id, changes: map[int64]*object{}, rewritten: map[int64]*object{}}
}

func (tx *transaction) explicit() bool { return tx != nil && tx.id != 0 }

// snapshot starts the transaction in DuckDB. A single statement puts this off until it has its locks, and so sees
// whatever it waited for.
func (s *Session) snapshot(ctx context.Context) error {
	if s.tx.started {
		return nil
	}
	s.engine.commitMu.RLock()
	defer s.engine.commitMu.RUnlock()
	// DuckDB takes the snapshot at the first use of a table.
	_, err := s.conn.ExecContext(context.WithoutCancel(ctx), "BEGIN; SELECT 1 FROM tombstones LIMIT 1")
	s.tx.started, s.tx.start = true, s.engine.lastCommit
	return storeError(ctx, err)
}

// store runs a DuckDB statement in the transaction and returns its row count.
func (s *Session) store(ctx context.Context, query string) (int64, error) {
	if err := s.snapshot(ctx); err != nil {
		return 0, err
	}
	result, err := s.conn.ExecContext(ctx, query)
	if err != nil {
		return 0, storeError(ctx, err)
	}
	return result.RowsAffected()
}

func (s *Session) commit(ctx context.Context) error {
	tx, e := s.tx, s.engine
	if !tx.started && len(tx.changes) == 0 {
		return s.end()
	}
	script, err := tx.commitScript()
	if err != nil {
		return err
	}
	if err := s.snapshot(ctx); err != nil {
		return err
	}
	e.commitMu.Lock()
	defer e.commitMu.Unlock()
	for id, table := range tx.rewritten {
		if e.lastRewrite[id] > tx.start {
			return fail(24556, "Snapshot isolation transaction aborted due to update conflict. Using snapshot isolation to access table '%s' "+
				"directly or indirectly in database '%s' can cause update conflicts if rows in that table have been deleted or updated "+
				"by another concurrent transaction. Retry the transaction.", table.Name, e.cfg.Name)
		}
	}
	if _, err := s.store(context.WithoutCancel(ctx), script); err != nil {
		return err
	}
	tx.started = false
	e.publish(tx)
	return s.end()
}

func (tx *transaction) commitScript() (string, error) {
	var script []string
	for id, table := range tx.rewritten {
		script = append(script,
			fmt.Sprintf("DELETE FROM %s WHERE rowid IN (SELECT rid FROM tombstones WHERE tbl = %d)", table.storage(), id),
			fmt.Sprintf("DELETE FROM tombstones WHERE tbl = %d", id))
	}
	for _, table := range tx.dropped {
		script = append(script, "DROP TABLE "+table.storage())
	}
	for id, o := range tx.changes {
		script = append(script, fmt.Sprintf("DELETE FROM objects_v1 WHERE id = %d", id))
		if o == nil {
			continue
		}
		body, err := json.Marshal(o)
		if err != nil {
			return "", err
		}
		script = append(script, fmt.Sprintf("INSERT INTO objects_v1 VALUES (%d, %s)", id, quote(string(body))))
	}
	return strings.Join(append(script, "COMMIT"), "; "), nil
}

// publish shows a committed transaction to the others. The caller holds commitMu.
func (e *Engine) publish(tx *transaction) {
	e.lastCommit++
	for id := range tx.rewritten {
		e.lastRewrite[id] = e.lastCommit
	}
	for _, table := range tx.dropped {
		delete(e.lastRewrite, table.ID)
	}
	for _, o := range tx.changes {
		e.lastDDL.Store(e.lastCommit)
		if o != nil {
			o.version = e.lastCommit
		}
	}
	e.committed.Store(e.committed.Load().with(tx.changes))
}

// end discards whatever the transaction has not committed, and releases its locks.
func (s *Session) end() error {
	tx := s.tx
	if tx == nil {
		return nil
	}
	s.tx = nil
	defer s.engine.locks.release(tx)
	if !tx.started {
		return nil
	}
	_, err := s.conn.ExecContext(context.Background(), "ROLLBACK")
	return err
}

// abort rolls back after a failure, and returns that failure.
func (s *Session) abort(cause error, sink Sink) error {
	tx := s.tx
	s.bulk = nil
	err := s.end()
	if tx.explicit() {
		err = errors.Join(err, sink.Transaction(TxRollback, tx.id))
	}
	if err != nil {
		return errors.Join(cause, err)
	}
	return cause
}

// catalog is the latest committed catalog with the transaction's own changes: metadata has no snapshots.
func (s *Session) catalog() *catalog { return s.engine.committed.Load().with(s.tx.changes) }

func (s *Session) put(o *object) {
	o.Modified = time.Now().UTC().Truncate(time.Millisecond)
	if o.Created.IsZero() {
		o.Created = o.Modified
	}
	s.tx.changes[o.ID] = o
}

func (s *Session) lock(ctx context.Context, name objectName, mode lockMode) (behindExplicit bool, err error) {
	defer func(began time.Time) { s.waited += time.Since(began) }(time.Now())
	name = objectName{s.engine.fold(name.Schema), s.engine.fold(name.Name)}
	return s.engine.locks.acquire(ctx, &lock{owner: s.tx, name: name, mode: mode}, s.options.lockTimeout)
}

// open locks a name and returns the object of one of those kinds that has it, or nil.
func (s *Session) open(ctx context.Context, name objectName, mode lockMode, kinds ...objectKind) (*object, error) {
	if _, err := s.lock(ctx, name, mode); err != nil {
		return nil, err
	}
	o := s.catalog().find(name, kinds...)
	if o != nil && s.tx.started && o.version > s.tx.start {
		return nil, s.changedByDDL()
	}
	return o, nil
}

// awaitCatalog waits out the uncommitted DDL of others. The read then fails if DDL was committed during its
// transaction, or while an explicit transaction kept it waiting.
func (s *Session) awaitCatalog(ctx context.Context) error {
	before := s.engine.lastDDL.Load()
	behindExplicit, err := s.lock(ctx, objectName{Schema: "sys"}, catalogRead)
	if err != nil {
		return err
	}
	if last := s.engine.lastDDL.Load(); behindExplicit && last > before || s.tx.started && last > s.tx.start {
		return s.changedByDDL()
	}
	return nil
}

func (s *Session) changedByDDL() error {
	return fail(3961, "Snapshot isolation transaction failed in database '%s' because the object accessed by the statement has been "+
		"modified by a DDL statement in another concurrent transaction since the start of this transaction.", s.engine.cfg.Name)
}
