package starter

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func TestQueryFormats(t *testing.T) {
	onBoth(t, hubspotsim.Demo(), func(w *world) {
		w.configure("objects: [tickets]")
		w.run(0)
		const sql = "-- a comment\nSELECT CAST(9007199254740993 AS BIGINT) AS a, '=cmd()' AS a, '+49 30 1234' AS b, NULL AS c"
		require.Equal(w, "a,a,b,c\n9007199254740993,'=cmd(),+49 30 1234,\n", w.hubweave(0, "query", sql, "--format=CSV").stdout.String())
		require.Equal(w, `{"a":9007199254740993,"a_2":"=cmd()","b":"+49 30 1234","c":null}`+"\n", w.hubweave(0, "--json", "query", sql).stdout.String())
		require.Regexp(w, `9007199254740993 │ =cmd\(\) │ \+49 30 1234 │ NULL`, w.hubweave(0, "query", sql).stdout.String())
		require.Contains(w, w.hubweave(exitFailed, "query", "SELECT * FROM nowhere").stderr.String(), "nowhere")
	})
}

func TestBadUsage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for message, args := range map[string][]string{
		`did you mean "query"?`:     {"qeury"},
		"not defined: -fast":        {"run", "--fast"},
		"needs an argument":         {"run", "crm", "--config"},
		"too many arguments":        {"run", "a", "b"},
		"with quotes around":        {"query", "SELECT", "1"},
		"HUBSPOT_TOKEN":             {"run"},
		"elsewhere.yaml":            {"run", "--config", "elsewhere.yaml"},
		"--destination duckdb or f": {"demo", "--destination", "snowflake"},
	} {
		require.Contains(t, startIn(t, dir, args...).exits(t, exitUsage).stderr.String(), message)
	}
	require.Contains(t, startWith(t, dir, []string{"HUBSPOT_TOKEN=unused"}, []string{"query", "SELECT 1", "--format", "xml"}).exits(t, exitUsage).stderr.String(), "use table, csv or jsonl")
}
