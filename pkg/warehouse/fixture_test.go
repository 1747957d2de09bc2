package warehouse_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

var readStarted = time.Date(2027, 1, 5, 2, 0, 0, 123456000, time.UTC)

// fixture is one schema in one destination.
type fixture struct {
	*warehouse.Warehouse
	t       *testing.T
	ctx     context.Context
	engine  warehouse.Engine
	another func() warehouse.Engine
	schema  string
	keep    bool // every target has KeepObject
}

func newFixture(t *testing.T, engines func() (warehouse.Engine, error)) *fixture {
	f := &fixture{t: t, ctx: t.Context(), schema: "hubweave_test_" + strings.ToLower(rand.Text()[:10])}
	f.another = func() warehouse.Engine {
		engine, err := engines()
		require.NoError(t, err)
		return engine
	}
	return f.with(f.another())
}

// with returns the same schema as another installation sees it.
func (f *fixture) with(engine warehouse.Engine) *fixture {
	g := *f
	g.engine, g.Warehouse = engine, warehouse.New(engine)
	f.t.Cleanup(func() { require.NoError(f.t, g.Close()) })
	return &g
}

func run(id string) warehouse.Run {
	return warehouse.Run{Sync: "crm", Account: 9007199254740993, ID: id}
}

func (f *fixture) target(name string, baseline int64) warehouse.Target {
	return warehouse.Target{Baseline: baseline, KeepObject: f.keep, Table: table.Table{ID: table.ID{Schema: f.schema, Name: name}, Columns: []table.Column{
		{Name: "ID", Type: table.BigInt}, {Name: "VALUE", Type: table.Text},
	}}}
}

func writePart(tb testing.TB, t table.Table, write func(*table.Writer)) table.Part {
	path := filepath.Join(tb.TempDir(), "it's [a] part.parquet")
	out, err := os.Create(path)
	require.NoError(tb, err)
	w := table.NewWriter(t, out)
	write(w)
	part, err := w.Close()
	require.NoError(tb, err)
	require.NoError(tb, out.Close())
	part.Path = path
	return part
}

// part holds a row for each value, numbered from 1.
func (f *fixture) part(target warehouse.Target, values ...string) table.Part {
	return writePart(f.t, target.Table, func(w *table.Writer) {
		for i, v := range values {
			w.Int(int64(i + 1)).Text(v).EndRow()
		}
	})
}

func publication(parts ...table.Part) warehouse.Publication {
	p := warehouse.Publication{Filled: map[string]int64{}, ReadStarted: readStarted}
	for _, part := range parts {
		p.Rows += part.Rows
		for i, name := range part.Columns {
			p.Filled[name] += part.Filled[i]
		}
	}
	return p
}

// loaded is a staging table that is ready to publish.
type loaded struct {
	run     warehouse.Run
	target  warehouse.Target
	staging warehouse.Staging
	warehouse.Publication
}

func (f *fixture) tryLoad(run warehouse.Run, target warehouse.Target, parts ...table.Part) (loaded, error) {
	staging, err := f.Stage(f.ctx, run, target)
	if err == nil {
		staging, err = f.Load(f.ctx, staging, target, parts)
	}
	return loaded{run, target, staging, publication(parts...)}, err
}

func (f *fixture) load(run warehouse.Run, target warehouse.Target, values ...string) loaded {
	f.t.Helper()
	l, err := f.tryLoad(run, target, f.part(target, values...))
	require.NoError(f.t, err)
	return l
}

func (f *fixture) publish(l loaded) error {
	_, err := f.Publish(f.ctx, l.run, l.staging, l.target, l.Publication)
	return err
}

func (f *fixture) replace(run warehouse.Run, target warehouse.Target, values ...string) {
	f.t.Helper()
	require.NoError(f.t, f.publish(f.load(run, target, values...)))
}

func (f *fixture) name(name string) string {
	return warehouse.Qualified(f.engine, table.ID{Schema: f.schema, Name: name})
}

// exec acts as someone other than hubweave.
func (f *fixture) exec(statement string) {
	f.t.Helper()
	db, release, err := f.engine.Open(f.ctx, warehouse.Write)
	require.NoError(f.t, err)
	defer func() { require.NoError(f.t, release()) }()
	_, err = db.ExecContext(f.ctx, statement)
	require.NoError(f.t, err)
}

func (f *fixture) query(query string) (rows [][]any) {
	f.t.Helper()
	require.NoError(f.t, f.Query(f.ctx, query, func([]string) error { return nil }, func(row []any) error {
		rows = append(rows, row)
		return nil
	}))
	return rows
}

func (f *fixture) column(query string) (values []string) {
	f.t.Helper()
	for _, row := range f.query(query) {
		values = append(values, fmt.Sprint(row[0]))
	}
	return values
}

func (f *fixture) values(name string) []string {
	f.t.Helper()
	return f.column("SELECT " + f.engine.Quote("VALUE") + " FROM " + f.name(name) + " ORDER BY ID")
}

func (f *fixture) tables() []string {
	f.t.Helper()
	return f.column("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = '" + strings.ReplaceAll(f.schema, "'", "''") + "'")
}

// requireGone checks that neither a staging table nor a schema made for it is left.
func (f *fixture) requireGone(staging warehouse.Staging) {
	f.t.Helper()
	require.Equal(f.t, "<nil>", f.identity(staging.Table))
	if staging.Table.Schema != f.schema {
		require.NotContains(f.t, f.column("SELECT SCHEMA_NAME FROM INFORMATION_SCHEMA.SCHEMATA"), staging.Table.Schema)
	}
}

func (f *fixture) identity(id table.ID) string {
	f.t.Helper()
	return f.column("SELECT " + f.engine.Identity(id))[0]
}

func (f *fixture) inspect() map[string]warehouse.Published {
	f.t.Helper()
	all, err := f.Inspect(f.ctx, run("next"), f.schema)
	require.NoError(f.t, err)
	return all
}

func requireRefused(t *testing.T, err, kind error) {
	t.Helper()
	require.ErrorIs(t, err, kind)
	require.True(t, warehouse.Permanent(err))
}
