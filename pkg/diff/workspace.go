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

	"github.com/hubweave/hubweave/pkg/duck"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// memoryPerThread, in megabytes, is what a thread needs to go on while it spills.
const memoryPerThread = 200

// workspace is a temporary database, in a folder that only its owner can read.
type workspace struct {
	*duck.Scratch
	// memory is the present limit, in megabytes.
	memory int
}

func newWorkspace(ctx context.Context, memory int) (*workspace, error) {
	dir, err := os.MkdirTemp("", "hubweave-diff-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	scratch, err := duck.NewScratch(ctx, dir, url.Values{
		"memory_limit":             {strconv.Itoa(memory) + "MB"},
		"threads":                  {strconv.Itoa(max(1, min(runtime.GOMAXPROCS(0), memory/memoryPerThread)))},
		"default_block_size":       {"65536"}, // DuckDB holds several blocks for each column of a wide table
		"preserve_insertion_order": {"false"},
	})
	if err != nil {
		return nil, err
	}
	w := &workspace{scratch, memory}
	err = w.exec(ctx, "ATTACH %s AS scratch (ROW_GROUP_SIZE 24576); USE scratch; SET TimeZone = 'UTC'", warehouse.Literal(filepath.Join(dir, "scratch.duckdb")))
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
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
	_, err := w.Conn.ExecContext(ctx, fmt.Sprintf(format, args...))
	return err
}

// scan reads each row of a small result into the pointers, and then calls row.
func (w *workspace) scan(ctx context.Context, query string, into []any, row func()) error {
	return warehouse.EachRow(ctx, w.Conn, query, nil, func(rows *sql.Rows) error {
		err := rows.Scan(into...)
		if err == nil {
			row()
		}
		return err
	})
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

func commas(items []string) string { return strings.Join(items, ", ") }
