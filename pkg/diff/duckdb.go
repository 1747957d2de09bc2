package diff

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/hubweave/hubweave/pkg/duck"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// DuckDB is a schema in a DuckDB file, which is read in place.
type DuckDB struct {
	Destination, Path, Schema string
	catalog                   string
}

func (d *DuckDB) String() string { return d.Destination + "." + d.Schema }

func (d *DuckDB) list(ctx context.Context, w *workspace) ([]string, error) {
	path, err := filepath.Abs(d.Path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, refuse("%v; run a sync first, or correct the `path` of %s", err, d.Destination)
	}
	// A file can be attached only once, so both sides must arrive at one name for it.
	d.catalog = fmt.Sprintf("file_%x", sha256.Sum256([]byte(path)))
	if err := w.exec(ctx, "ATTACH IF NOT EXISTS %s AS %s (TYPE duckdb, READ_ONLY)", warehouse.Literal(path), d.catalog); err != nil {
		return nil, fmt.Errorf("open %s: %s; if a sync or another program is writing to it, try again afterwards", d.Destination, explain(err))
	}
	tables := map[string][]string{}
	var schema, name string
	err = w.scan(ctx, "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = "+warehouse.Literal(d.catalog),
		[]any{&schema, &name}, func() { tables[schema] = append(tables[schema], name) })
	if err != nil {
		return nil, err
	}
	schema, err = pickSchema(d, d.Schema, tables)
	return tables[schema], err
}

func (d *DuckDB) relation(_ context.Context, _ *workspace, table string, _ ...string) (string, error) {
	return d.catalog + "." + duck.Quote(d.Schema) + "." + duck.Quote(table), nil
}
