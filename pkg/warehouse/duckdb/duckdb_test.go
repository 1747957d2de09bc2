package duckdb_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/duckdb"
)

var (
	run    = warehouse.Run{Sync: "crm", Account: 1, ID: "1"}
	target = warehouse.Target{Table: table.Table{ID: table.ID{Schema: "crm", Name: "T"}, Columns: []table.Column{
		{Name: "OBJECTTYPEID", Type: table.Text}, {Name: "OBJECTID", Type: table.BigInt}, {Name: "NAME", Type: table.Text},
		{Name: "VALUE", Type: table.Text}, {Name: "UPDATEDAT", Type: table.Timestamp},
	}}}
)

// TestMain doubles as another program, which holds a file until its input ends.
func TestMain(m *testing.M) {
	path := os.Getenv("HOLD_DUCKDB_FILE")
	if path == "" {
		os.Exit(m.Run())
	}
	engine, err := duckdb.New(duckdb.Options{Path: path})
	if err == nil {
		_, _, err = engine.Open(context.Background(), warehouse.Write)
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func open(tb testing.TB, o duckdb.Options) *warehouse.Warehouse {
	engine, err := duckdb.New(o)
	require.NoError(tb, err)
	return warehouse.New(engine)
}

func publishEmpty(t *testing.T, w *warehouse.Warehouse) {
	staging, err := w.Stage(t.Context(), run, target)
	require.NoError(t, err)
	_, err = w.Publish(t.Context(), run, staging, target, warehouse.Publication{})
	require.NoError(t, err)
}

func lastRow(t *testing.T, w *warehouse.Warehouse, query string) (last []any, err error) {
	err = w.Query(t.Context(), query, func([]string) error { return nil }, func(row []any) error { last = row; return nil })
	return last, err
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	w := open(t, duckdb.Options{Path: filepath.Join(dir, "new", "a.duckdb")})
	all, err := w.Inspect(t.Context(), run, "crm")
	require.NoError(t, err)
	require.Empty(t, all)
	require.NoError(t, w.Sweep(t.Context(), run, "crm", nil))
	_, err = lastRow(t, w, "SELECT 1")
	require.ErrorContains(t, err, "does not exist yet")
	require.NoDirExists(t, filepath.Join(dir, "new"))
}

func TestQueryCannotWriteOrInstall(t *testing.T) {
	dir := t.TempDir()
	w := open(t, duckdb.Options{Path: filepath.Join(dir, "a.duckdb")})
	publishEmpty(t, w)
	_, err := lastRow(t, w, "DROP TABLE crm.T")
	require.ErrorContains(t, err, "read-only")
	_, err = lastRow(t, w, "COPY crm.T TO '"+filepath.Join(dir, "out.csv")+"'")
	require.ErrorContains(t, err, "disabled")
	row, err := lastRow(t, w, "SELECT current_setting('autoinstall_known_extensions'), current_setting('enable_external_access'), COUNT(*) FROM a.crm.T")
	require.NoError(t, err)
	require.Equal(t, []any{false, false, int64(0)}, row)
}

func TestValuesAndJSONFunctions(t *testing.T) {
	w := open(t, duckdb.Options{Path: filepath.Join(t.TempDir(), "a.duckdb")})
	publishEmpty(t, w)
	const id = "0e984725-c51c-4bf4-9960-e1c80e27aba0"
	for expression, want := range map[string]any{
		`'{"email":"zoë@x"}' ->> '$.email'`:                "zoë@x",
		`json_extract_string('{"a-b":"<1>"}', '$."a-b"')`:  "<1>",
		`json_value('{"email":"zoë@x"}', '$.email')`:       `"zoë@x"`,
		`'{"id":9007199254740993,"a":1}'::JSON::VARCHAR`:   `{"id":9007199254740993,"a":1}`,
		`'{"a":[1,"<"]}'::JSON`:                            `{"a":[1,"<"]}`,
		`[1, 2]`:                                           "[1,2]",
		`'` + id + `'::UUID`:                               id,
		`-0.05::DECIMAL(38,3)`:                             "-0.050",
		`18446744073709551615::UBIGINT`:                    "18446744073709551615",
		`170141183460469231731687303715884105727::HUGEINT`: "170141183460469231731687303715884105727",
		`TIME '12:30:01'`:                                  "12:30:01",
		`TIMESTAMPTZ '2027-01-05 03:00:00+01'`:             time.Date(2027, 1, 5, 2, 0, 0, 0, time.UTC),
		`now() - INTERVAL 1 DAY > TIMESTAMP '2020-01-01'`:  true,
	} {
		row, err := lastRow(t, w, "SELECT "+expression)
		require.NoError(t, err, expression)
		require.Equal(t, []any{want}, row, expression)
	}
	_, err := lastRow(t, w, `SELECT '{"ids":[9007199254740993]}'::JSON`)
	require.ErrorContains(t, err, "cast the column to VARCHAR")
}

func TestAnyFileNameWorks(t *testing.T) {
	for _, name := range []string{"100% #1's? [ü].duckdb", "crm.duckdb", "memory.db"} {
		path := filepath.Join(t.TempDir(), "new dir", name)
		w := open(t, duckdb.Options{Path: path})
		publishEmpty(t, w)
		require.FileExists(t, path)
		_, err := lastRow(t, w, "SELECT 1")
		require.NoError(t, err, name)
	}
}

func TestAnotherKindOfFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.csv")
	require.NoError(t, os.WriteFile(path, []byte("a,b\n1,2\n"), 0o600))
	_, err := open(t, duckdb.Options{Path: path}).Stage(t.Context(), run, target)
	require.ErrorContains(t, err, "as a DuckDB database")
	require.True(t, warehouse.Permanent(err))
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "a,b\n1,2\n", string(kept))
}

type writerFunc func(line string)

func (f writerFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func TestWaitsForAnotherProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.duckdb")
	var said []string
	var onWait func()
	w := open(t, duckdb.Options{Path: path, Logger: slog.New(slog.NewTextHandler(writerFunc(func(line string) {
		said = append(said, line)
		onWait()
	}), nil))})
	publishEmpty(t, w)

	other := exec.CommandContext(t.Context(), os.Args[0])
	other.Env = append(os.Environ(), "HOLD_DUCKDB_FILE="+path)
	stdin, err := other.StdinPipe()
	require.NoError(t, err)
	stdout, err := other.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, other.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "<nil>", strings.TrimSpace(line), "the file is free between operations")

	ctx, cancel := context.WithCancel(t.Context())
	onWait = cancel
	_, err = w.Inspect(ctx, run, "crm")
	require.ErrorContains(t, err, "another program has "+path)
	require.ErrorIs(t, err, context.Canceled)

	said, onWait = nil, func() { time.AfterFunc(300*time.Millisecond, func() { _ = stdin.Close() }) }
	_, err = w.Stage(t.Context(), run, target)
	require.NoError(t, err)
	require.Len(t, said, 1)
	require.NoError(t, other.Wait())
}
