package duckdb

import (
	"context"
	"database/sql"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

// files holds one *file for each path. The operating system's lock belongs to
// the process, so it would not keep two engines in it apart.
var files sync.Map

// file shares one open database among the operations that overlap in time.
type file struct {
	path string
	// door admits operations in order, so that one which needs the file opened
	// differently is not overtaken for ever.
	door *semaphore.Weighted
	// loading lets one load run at a time. Each uses every thread, and may use
	// all of the memory.
	loading *semaphore.Weighted
	// roomy is set once DuckDB has run out of memory. It handles 2,048 values at a
	// time however long they are, and passing the limit beats never loading them.
	roomy atomic.Bool

	mu     sync.Mutex
	memory string // the limit that db was opened with
	db     *sql.DB
	access warehouse.Access
	users  int
	closed chan struct{}
}

func fileAt(path string) (*file, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f, _ := files.LoadOrStore(path, &file{path: path, door: semaphore.NewWeighted(1), loading: semaphore.NewWeighted(1)})
	return f.(*file), nil
}

func (f *file) acquire(ctx context.Context, access warehouse.Access, logger *slog.Logger) (*sql.DB, error) {
	if err := f.door.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.door.Release(1)
	db, closed := f.join(access)
	if db != nil {
		return db, nil
	}
	if closed != nil {
		select {
		case <-closed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	memory := f.memoryLimit()
	db, err := openWhenFree(ctx, f.path, memory, access, logger)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.db, f.memory, f.access, f.users, f.closed = db, memory, access, 1, make(chan struct{})
	return db, nil
}

func (f *file) memoryLimit() string {
	if f.roomy.Load() {
		return roomyMemory
	}
	return usualMemory
}

// join returns the open database if it suits, and otherwise what to wait for.
func (f *file) join(access warehouse.Access) (*sql.DB, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.users > 0 && f.memory == f.memoryLimit() && (access == f.access || access == warehouse.Read && f.access == warehouse.Write) {
		f.users++
		return f.db, nil
	}
	return nil, f.closed
}

func (f *file) release() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.users--; f.users > 0 {
		return nil
	}
	defer close(f.closed)
	return f.db.Close()
}
