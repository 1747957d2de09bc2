package diff

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

// memoryPerThread, in megabytes, is what a thread needs to go on while it spills.
const memoryPerThread = 200

// workspace is a temporary database, in a folder that only its owner can read.
type workspace struct {
	dir  string
	db   *sql.DB
	conn *sql.Conn
	// memory is the present limit, in megabytes.
	memory int
}

func newWorkspace(ctx context.Context, memory int) (*workspace, error) {
	dir, err := os.MkdirTemp("", "hubweave-diff-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	settings := url.Values{
		"memory_limit":                 {strconv.Itoa(memory) + "MB"},
		"threads":                      {strconv.Itoa(max(1, min(runtime.GOMAXPROCS(0), memory/memoryPerThread)))},
		"temp_directory":               {filepath.Join(dir, "spill")},
		"default_block_size":           {"65536"}, // DuckDB holds several blocks for each column of a wide table
		"enable_external_file_cache":   {"false"},
		"preserve_insertion_order":     {"false"},
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
	}
	connector, err := duckdb.NewConnector("?"+settings.Encode(), nil)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	w := &workspace{dir: dir, db: sql.OpenDB(connector), memory: memory}
	if w.conn, err = w.db.Conn(ctx); err == nil {
		err = w.exec(ctx, "ATTACH %s AS scratch (ROW_GROUP_SIZE 24576); USE scratch; SET TimeZone = 'UTC'", warehouse.Literal(filepath.Join(dir, "scratch.duckdb")))
	}
	if err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *workspace) close() (err error) {
	if w.conn != nil {
		err = w.conn.Close()
	}
	return errors.Join(err, w.db.Close(), os.RemoveAll(w.dir))
}

// withRoom runs op, and again with twice the memory for as long as it runs out and most allows.
func (w *workspace) withRoom(ctx context.Context, most int, op func() error) error {
	for {
		if err := op(); !outOfMemory(err) || w.memory >= most {
			return err
		}
		w.memory = min(2*w.memory, most)
		if err := w.exec(ctx, "SET memory_limit = '%dMB'", w.memory); err != nil {
			return err
		}
	}
}

func outOfMemory(err error) bool {
	var failure *duckdb.Error
	return errors.As(err, &failure) && failure.Type == duckdb.ErrorTypeOutOfMemory
}

func (w *workspace) exec(ctx context.Context, format string, args ...any) error {
	_, err := w.conn.ExecContext(ctx, fmt.Sprintf(format, args...))
	return err
}

// scan reads each row of a small result into the pointers, and then calls row.
func (w *workspace) scan(ctx context.Context, query string, into []any, row func()) error {
	rows, err := w.conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return errors.Join(err, rows.Close())
		}
		row()
	}
	return errors.Join(rows.Err(), rows.Close())
}

// list scans one of DuckDB's lists, each time into a new slice.
type list[T any] []T

func (l *list[T]) Scan(value any) error {
	var scanned duckdb.Composite[[]T]
	err := scanned.Scan(value)
	*l = scanned.Get()
	return err
}

// explain leaves out the lines in which DuckDB quotes the statement or names its own settings.
func explain(err error) string {
	var failure *duckdb.Error
	if !errors.As(err, &failure) {
		return err.Error()
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if outOfMemory(err) {
		return cause + "; raise --memory, or set TMPDIR to a folder with more room"
	}
	return cause
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func commas(items []string) string { return strings.Join(items, ", ") }
