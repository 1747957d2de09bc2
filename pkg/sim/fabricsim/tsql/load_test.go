package tsql_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// lake writes each query to a Parquet file, and serves the files under lake/ to the principal "loader".
func lake(t testing.TB, queries map[string]string) tsql.Resolver {
	db, err := sql.Open("duckdb", "")
	require.NoError(t, err)
	var files []tsql.File
	dir := t.TempDir()
	for name, query := range queries {
		f := tsql.File{URL: "lake/" + name, Path: filepath.Join(dir, fmt.Sprintf("[%d]", len(files)))}
		query, options, _ := strings.Cut(query, ";")
		_, err := db.ExecContext(t.Context(), fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet%s)", query, f.Path, options))
		require.NoError(t, err)
		files = append(files, f)
	}
	require.NoError(t, db.Close())
	return func(_ context.Context, principal, url string) (found []tsql.File, err error) {
		if principal != "loader" || !strings.HasPrefix(url, "lake") {
			return nil, &tsql.Error{Number: 13840, Class: 16, Message: "no token"}
		}
		for _, f := range files {
			if f.URL == url || strings.HasPrefix(f.URL, strings.TrimSuffix(url, "/")+"/") {
				found = append(found, f)
			}
		}
		return found, nil
	}
}

func TestCopyInto(t *testing.T) {
	resolve := lake(t, map[string]string{
		"t/a.parquet":     `SELECT 'é' AS "S", 1::BIGINT AS "N", TIMESTAMPTZ '2026-01-02 03:04:05.6789+00' AS "T", 1.239 AS "D"`,
		"t/sub/b.parquet": `SELECT 2 AS "N", 'x' AS s;, COMPRESSION gzip`,
		"t/_c.parquet":    `SELECT 3 AS "N"`,
		"zstd":            `SELECT 1 AS "N";, COMPRESSION zstd`,
		"nanos":           `SELECT TIMESTAMP_NS '2026-01-02' AS "T"`,
		"long":            `SELECT 'secret' AS "S"`,
		"text":            `SELECT '1' AS "N"`,
	})
	engine := open(t, tsql.Config{Collation: tsql.CaseInsensitive, Resolve: resolve})
	c := connect(t, engine, "CREATE TABLE t (N bigint, S varchar(2), T datetime2(3), D decimal(5,2))")
	const parquet = " WITH (FILE_TYPE = 'PARQUET')"
	for _, s := range []step{
		{"FROM 'lake/t/'" + parquet, "1,é,2026-01-02 03:04:05.678,1.23;2,NULL,NULL,NULL"},
		{"(N) FROM 'lake/t/a.parquet', 'lake/t/_c.parquet'" + parquet, "1,NULL,NULL,NULL;3,NULL,NULL,NULL"},
		{"FROM 'lake/t/s*/*.parquet'" + parquet, "2,NULL,NULL,NULL"},
		{"FROM 'lake/t/*.PARQUET'" + parquet, ""},
		{"FROM 'lake/zstd'" + parquet, "!15813"},
		{"FROM 'lake/nanos'" + parquet, "!15813"},
		{"FROM 'lake/text'" + parquet, "!15813"},
		{"FROM 'elsewhere'" + parquet, "!13840"},
		{"(X) FROM 'lake/t'" + parquet, "!207"},
		{"FROM 'lake/t'", "!22424"},
		{"FROM 'lake/t' WITH (FILE_TYPE = 'PARQUET', MAXERRORS = 0)", "!46501"},
		{"FROM 'lake/t' WITH (FILE_TYPE = 'PARQUET', AUTO_CREATE_TABLE = 'ON')", "!102"},
		{"FROM 'lake/t' WITH (FILE_TYPE = 'PARQUET', CREDENTIAL = (IDENTITY = 'Managed Identity'))", "!13838"},
	} {
		c.play([]step{{"DELETE FROM t; COPY INTO t " + s.batch + "; SELECT * FROM t ORDER BY N", s.want}})
	}
	_, err := c.exec("COPY INTO t FROM 'lake/t', 'lake/long'" + parquet)
	require.ErrorContains(t, err, "column 'S'. Truncated value: 'secret'")
	require.Equal(t, "0", c.outcome("SELECT COUNT(*) FROM t"))
	require.Equal(t, []int64{2}, c.must("COPY INTO t FROM 'lake/t'"+parquet).counts)
	require.Positive(t, engine.Busy())
}

func rowReader(rows ...[]any) tsql.RowReader {
	return func() (row []any, err error) {
		if len(rows) == 0 {
			return nil, io.EOF
		}
		row, rows = rows[0], rows[1:]
		return row, nil
	}
}

func TestBulkLoad(t *testing.T) {
	engine := open(t, tsql.Config{})
	c := connect(t, engine, "CREATE TABLE t (n bigint, s varchar(2), w datetime2(6), b varbinary(1), f bit); INSERT INTO t (n) VALUES (0)", "SET FMTONLY ON")
	described := c.must("select * from [dbo].[t] SET FMTONLY OFF")
	require.Len(t, described.columns, 5)
	require.Empty(t, described.rows)

	const announce = "INSERT BULK [dbo].[t] ([s] nvarchar(2), [n] bigint, [w] datetime2(6), [b] varbinary(1), [f] bit) WITH (TABLOCK,ROWS_PER_BATCH = 5)"
	good := []any{"é", int64(1), time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC), []byte{7}, true}
	out := &recorder{}
	c.must(announce)
	require.NoError(t, c.BulkLoad(t.Context(), rowReader(good, []any{"", int64(2), nil, nil, nil}), out))
	require.Equal(t, []int64{2}, out.counts)

	c.must("BEGIN TRAN; DELETE FROM t; " + announce)
	var tooLong *tsql.Error
	require.ErrorAs(t, c.BulkLoad(t.Context(), rowReader(good, []any{"éa", nil, nil, nil, nil}), out), &tooLong)
	require.EqualValues(t, 2628, tooLong.Number, tooLong.Message)
	require.Equal(t, "1,é,2026-01-02 03:04:05.000006,[7],true;2,,NULL,NULL,NULL", c.outcome("SELECT * FROM t WHERE n > 0 ORDER BY n"))

	require.ErrorContains(t, c.BulkLoad(t.Context(), rowReader(good), out), "without an INSERT BULK")
	engine.SetSwitches(tsql.Switches{BulkCopyOff: true})
	require.Equal(t, "!22424", c.outcome(announce))
}

func BenchmarkCopyInto(b *testing.B) {
	const rows = 2_000_000
	resolve := lake(b, map[string]string{"f": fmt.Sprintf(
		`SELECT range AS id, 'property_' || range %% 400 AS name, 'value ' || range AS value, to_timestamp(range) AS stamp FROM range(%d)`, rows)})
	c := connect(b, open(b, tsql.Config{Resolve: resolve}))
	for b.Loop() {
		c.must(`DROP TABLE IF EXISTS t; CREATE TABLE t (id bigint NOT NULL, name varchar(256) NOT NULL, value varchar(max), stamp datetime2(6));
			COPY INTO t FROM 'lake/f' WITH (FILE_TYPE = 'PARQUET')`)
	}
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
}
