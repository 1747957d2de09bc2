package tsql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// storeSetup makes the engine's own tables. objects_v1 holds the catalog as JSON; its suffix is the format's version.
const storeSetup = `
SET autoinstall_known_extensions = false;
SET autoload_known_extensions = false;
SET GLOBAL default_null_order = 'nulls_first_on_asc_last_on_desc';
CREATE TABLE IF NOT EXISTS objects_v1 (id BIGINT, body VARCHAR);
CREATE TABLE IF NOT EXISTS tombstones (tbl BIGINT, rid BIGINT);`

// Engine is one warehouse. It is safe for concurrent use.
type Engine struct {
	cfg       Config
	db        *sql.DB
	locks     lockTable
	committed atomic.Pointer[catalog]
	switches  atomic.Pointer[Switches]
	lastID    atomic.Int64 // of an object
	lastTx    atomic.Uint64
	lastDDL   atomic.Uint64 // the commit that last changed the catalog
	busy      atomic.Int64

	// commitMu keeps commit numbers in step with DuckDB's snapshots.
	commitMu    sync.RWMutex
	lastCommit  uint64
	lastRewrite map[int64]uint64 // by table, the commit that last updated or deleted
}

// Open opens or creates a warehouse.
func Open(cfg Config) (*Engine, error) {
	cfg.Collation = cmp.Or(cfg.Collation, CaseSensitive)
	if cfg.Collation != CaseSensitive && cfg.Collation != CaseInsensitive {
		return nil, fmt.Errorf("collation %q is neither %s nor %s", cfg.Collation, CaseSensitive, CaseInsensitive)
	}
	connector, err := duckdb.NewConnector(cfg.Path, nil)
	if err != nil {
		return nil, fmt.Errorf("open warehouse %s: %w", cfg.Name, err)
	}
	e := &Engine{cfg: cfg, db: sql.OpenDB(connector), lastRewrite: map[int64]uint64{}}
	e.SetSwitches(Switches{})
	if err := e.load(); err != nil {
		return nil, errors.Join(fmt.Errorf("open warehouse %s: %w", cfg.Name, err), e.Close())
	}
	return e, nil
}

func (e *Engine) load() error {
	if _, err := e.db.ExecContext(context.Background(), storeSetup); err != nil {
		return err
	}
	var stored string
	const query = `SELECT '[' || coalesce(string_agg(body, ','), '') || ']' FROM objects_v1`
	if err := e.db.QueryRowContext(context.Background(), query).Scan(&stored); err != nil {
		return err
	}
	var objects []*object
	if err := json.Unmarshal([]byte(stored), &objects); err != nil {
		return err
	}
	c := newCatalog(e.cfg.Collation == CaseInsensitive)
	last := int64(firstUserID)
	for _, o := range objects {
		c.objects[o.ID] = o
		last = max(last, o.ID)
	}
	e.lastID.Store(last)
	e.committed.Store(c)
	return nil
}

// Close releases the warehouse. Close its sessions first.
func (e *Engine) Close() error { return e.db.Close() }

// SetSwitches replaces the switches.
func (e *Engine) SetSwitches(s Switches) { e.switches.Store(&s) }

// Busy is the time spent executing statements, summed over sessions, without lock waits.
func (e *Engine) Busy() time.Duration { return time.Duration(e.busy.Load()) }

// fold gives the form of a name in which names that the collation holds equal are identical.
func (e *Engine) fold(name string) string { return e.committed.Load().fold(name) }

func (e *Engine) same(a, b string) bool { return e.fold(a) == e.fold(b) }

func quote(s string) string {
	quoted := "'" + strings.ReplaceAll(s, "'", "''") + "'"
	if strings.Contains(s, "\x00") { // would end the statement's C string
		return "replace(" + strings.NewReplacer("\x01", "\x01\x02", "\x00", "\x01\x03").Replace(quoted) +
			", chr(1) || chr(3), chr(0)).replace(chr(1) || chr(2), chr(1))"
	}
	return quoted
}
