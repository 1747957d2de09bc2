package duckdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/duck"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

const (
	// usualMemory and maxThreads leave room for the rest of a process that
	// has to stay under 1 GB. Past the limit DuckDB spills to disk.
	usualMemory = "256MB"
	maxThreads  = 2
	roomyMemory = "4GB"
	// blockSize is a quarter of the default. DuckDB holds several blocks for each
	// column, so a table of 1,024 would not fit in memory otherwise.
	blockSize = "65536"
	// storageVersion lets DuckDB 1.2 and later open a new file. It also loads
	// long JSON four times faster than the later formats do.
	storageVersion = "v1.2.0"
	// rowGroupSize is a fifth of the default. Each load compresses the last row
	// group again, and one of records as JSON would not fit in memory otherwise.
	rowGroupSize = "24576"
	lockPoll     = 200 * time.Millisecond
	// ownCatalog is what hubweave's statements call the file. DuckDB would use
	// the file's name, and find a schema of the same name ambiguous.
	ownCatalog = "hubweave file"
)

// openWhenFree waits for as long as another program holds the file.
func openWhenFree(ctx context.Context, path, memory string, access warehouse.Access, logger *slog.Logger) (*sql.DB, error) {
	for first := true; ; first = false {
		db, err := open(ctx, path, memory, access)
		if !locked(err) {
			return db, err
		}
		if first {
			logger.Warn("Another program has the DuckDB file open. Close it there, and hubweave will go on.", "path", path)
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return nil, fmt.Errorf("another program has %s open; close it there", path)
		}
	}
}

// locked recognises the messages of Unix and of Windows.
func locked(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "Could not set lock on file") || strings.Contains(err.Error(), "already open in"))
}

// open attaches the file to an empty database, because the driver's connection
// string cannot spell every path.
func open(ctx context.Context, path, memory string, access warehouse.Access) (*sql.DB, error) {
	catalog := dialect{}.Quote(catalogName(path, access))
	setup, err := attachment(path, catalog, access)
	if err != nil {
		return nil, err
	}
	settings := url.Values{
		"memory_limit":             {memory},
		"threads":                  {strconv.Itoa(min(runtime.GOMAXPROCS(0), maxThreads))},
		"default_block_size":       {blockSize},
		"temp_directory":           {path + ".tmp"},
		"preserve_insertion_order": {strconv.FormatBool(access == warehouse.UserQuery)},
	}
	attached := false // the first connection is made before any other
	db, err := duck.Open(settings, func(conn driver.ExecerContext) error {
		statement := "USE " + catalog
		if !attached {
			statement, attached = setup+"; "+statement, true
		}
		_, err := conn.ExecContext(context.Background(), statement, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := db.PingContext(context.WithoutCancel(ctx)); err != nil {
		return nil, errors.Join(explainOpen(path, err), db.Close())
	}
	return db, nil
}

// attachment returns the statements that make the file available as catalog.
func attachment(path, catalog string, access warehouse.Access) (string, error) {
	attach := fmt.Sprintf("ATTACH %s AS %s (TYPE duckdb", warehouse.Literal(path), catalog)
	_, err := os.Stat(path)
	missing := errors.Is(err, fs.ErrNotExist)
	if access == warehouse.Write {
		if missing {
			attach += ", STORAGE_VERSION '" + storageVersion + "'"
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return "", warehouse.Refuse("%v; choose another `path` for the DuckDB destination", err)
		}
		return attach + ", ROW_GROUP_SIZE " + rowGroupSize + ")", nil
	}
	switch {
	case missing && access == warehouse.Read:
		return "ATTACH ':memory:' AS " + catalog, nil
	case missing:
		return "", warehouse.Refuse("%s does not exist yet; run a sync first, or correct the destination's `path`", path)
	}
	// Without external access a query can neither write files nor install extensions.
	return attach + ", READ_ONLY); SET enable_external_access = false", nil
}

// catalogName gives users the name that DuckDB's own tools do, which their
// views may contain.
func catalogName(path string, access warehouse.Access) string {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	if access != warehouse.UserQuery || slices.Contains([]string{"", "main", "memory", "system", "temp"}, strings.ToLower(stem)) {
		return ownCatalog
	}
	return stem
}

func explainOpen(path string, err error) error {
	if locked(err) || outOfMemory(err) {
		return err
	}
	return warehouse.Refuse("cannot open %s as a DuckDB database (%v); check the destination's `path`, and that the file can be written", path, err)
}
