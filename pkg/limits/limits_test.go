//go:build unix

// Package limits_test tries each documented limit on input, from just inside
// and from far past it, in a process whose memory and time are measured.
package limits_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/layout/dataout"
	"github.com/hubweave/hubweave/pkg/push/file"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

const (
	mb = 1 << 20
	// deadline is many times what any case needs, so that a busy machine passes.
	deadline = 30 * time.Second
	// A child finds its step and its folder in these variables.
	stepVariable, dirVariable = "LIMITS_STEP", "LIMITS_DIR"
)

type step func(t *testing.T, dir string)

var cases = []struct {
	name  string
	capMB int64
	// prepare, if set, makes the input in a process that is not measured.
	prepare, try step
}{
	{name: "configuration of 1 MB of names", capMB: 250, try: configurationOfNames},
	{name: "configuration of 1 MB of syncs", capMB: 250, try: configurationOfSyncs},
	{name: "configuration of 1 GB", capMB: 100, try: hugeConfiguration},
	{name: "configuration of aliases for 25 million names", capMB: 250, try: configurationOfAliases},

	{name: "reply of 256 MB", capMB: 1100, try: fullReply(declared)},
	{name: "reply of 256 MB in chunks", capMB: 1100, try: fullReply(chunked)},
	{name: "reply of 256 MB in gzip", capMB: 750, try: fullReply(zipped)},
	{name: "reply of 4 GB", capMB: 100, try: hugeReply(declared)},
	{name: "reply of 4 GB in chunks", capMB: 750, try: hugeReply(chunked)},
	{name: "reply of 4 GB in gzip", capMB: 200, try: hugeReply(zipped)},
	{name: "reply of 3 million records", capMB: 300, try: replyOfTinyRecords},
	{name: "refusal that names 100,000 scopes", capMB: 120, try: refusalOfManyScopes},

	{name: "value of 16 MB", capMB: 350, try: fullValue},
	{name: "value of 128 MB", capMB: 700, try: hugeValue},

	{name: "1,024 columns", capMB: 120, try: fullTable},
	{name: "100,000 columns of one name", capMB: 200, try: hugeTable},

	{name: "CSV row of 16 MB", capMB: 350, prepare: textRow("a\n\"", "\"\n"), try: fullRow},
	{name: "JSON row of 16 MB", capMB: 350, prepare: textRow(`{"a":"`, "\"}\n"), try: fullRow},
	{name: "Parquet row of 16 MB", capMB: 300, prepare: parquetRow(rowBytes), try: fullRow},
	{name: "CSV row of 1 GB", capMB: 250, prepare: endlessRow("a\n\""), try: hugeRow},
	{name: "JSON row of 1 GB", capMB: 250, prepare: endlessRow(`{"a":"`), try: hugeRow},
	{name: "Parquet row of 128 MB", capMB: 450, prepare: parquetRow(128 * mb), try: hugeRow},
}

func TestLimits(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if name := os.Getenv(stepVariable); name != "" {
				map[string]step{"prepare": c.prepare, "try": c.try}[name](t, os.Getenv(dirVariable))
				return
			}
			dir := t.TempDir()
			if c.prepare != nil {
				inChild(t, "prepare", dir)
			}
			start := time.Now()
			peakMB := inChild(t, "try", dir) / mb
			t.Logf("%d MB of %d, %.2f s", peakMB, c.capMB, time.Since(start).Seconds())
			require.Less(t, peakMB, c.capMB, "peak memory in MB")
		})
	}
}

// inChild runs a step of the current test in a new process, and returns its peak
// resident bytes. Linux starts that count at the parent's, so the parent makes no input.
func inChild(t *testing.T, name, dir string) int64 {
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.v", "-test.run", "^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	child.Env = append(os.Environ(), stepVariable+"="+name, dirVariable+"="+dir, "GOMAXPROCS=2", "GOGC=100")
	output, err := child.CombinedOutput()
	require.NoError(t, ctx.Err(), "killed after %v", deadline)
	require.NoError(t, err, "%.4000s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	peak := int64(child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

func input(dir string) string { return filepath.Join(dir, "input") }

func save(t *testing.T, dir, text string) string {
	require.NoError(t, os.WriteFile(input(dir), []byte(text), 0o600))
	return input(dir)
}

// saveGigabyte leaves a hole after start, so the file takes no time and no disk.
func saveGigabyte(t *testing.T, dir, start string) string {
	require.NoError(t, os.Truncate(save(t, dir, start), 1<<30))
	return input(dir)
}

// numbered repeats format with the numbers below n.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

const configHead = "destinations: {local: {duckdb: {path: a.duckdb}}}\nsyncs:\n"

// loadFull pads a configuration to exactly the limit.
func loadFull(t *testing.T, dir, text string) *config.Config {
	c, err := config.Load(save(t, dir, text+strings.Repeat("#", mb-len(text))))
	require.NoError(t, err)
	return c
}

func configurationOfNames(t *testing.T, dir string) {
	const names = 140_000
	c := loadFull(t, dir, configHead+"  crm: {objects: deals, properties: {deals: ["+numbered("p%d,", names)+"]}}\n")
	require.Equal(t, names, len(c.Syncs[0].Properties["deals"]))
}

func configurationOfSyncs(t *testing.T, dir string) {
	const syncs = 10_000
	c := loadFull(t, dir, configHead+numbered("  s%d: {objects: [contacts, deals], associations: deals:contacts, frequency: 0 2 * * *}\n", syncs))
	require.Equal(t, syncs, len(c.Syncs))
}

func hugeConfiguration(t *testing.T, dir string) {
	_, err := config.Load(saveGigabyte(t, dir, configHead))
	require.ErrorContains(t, err, "larger than the limit of 1 MB; check")
}

func configurationOfAliases(t *testing.T, dir string) {
	text := configHead + "  crm:\n    objects: &many [" + numbered("o%d,", 5000) + "]\n    properties:\n" + numbered("      o%d: *many\n", 5000)
	_, err := config.Load(save(t, dir, text))
	require.ErrorContains(t, err, "expand to too much text; use fewer")
}

// piece is a part of a reply and how often it repeats, so that the server holds next to nothing.
type piece struct {
	text  string
	times int
}

// filler is n bytes of one character.
func filler(character string, n int) []piece {
	return []piece{{strings.Repeat(character, mb), n / mb}, {strings.Repeat(character, n%mb), 1}}
}

func between(start string, middle []piece, end string) []piece {
	return append(append([]piece{{start, 1}}, middle...), piece{end, 1})
}

type encoding func(w http.ResponseWriter, body []piece)

func chunked(w http.ResponseWriter, body []piece) {
	for _, p := range body {
		for range p.times {
			if _, err := io.WriteString(w, p.text); err != nil {
				return // the client has had enough
			}
		}
	}
}

func declared(w http.ResponseWriter, body []piece) {
	size := 0
	for _, p := range body {
		size += len(p.text) * p.times
	}
	w.Header().Set("Content-Length", strconv.Itoa(size))
	chunked(w, body)
}

// zipped compresses each piece once, as gzip streams can be joined.
func zipped(w http.ResponseWriter, body []piece) {
	var members []piece
	for _, p := range body {
		var member bytes.Buffer
		z := gzip.NewWriter(&member)
		_, _ = io.WriteString(z, p.text) // a Buffer takes everything
		_ = z.Close()
		members = append(members, piece{member.String(), p.times})
	}
	w.Header().Set("Content-Encoding", "gzip")
	chunked(w, members)
}

// list reads the property "a" from a loopback server that always gives one reply.
func list(t *testing.T, send encoding, body []piece) ([]hubspot.Record, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { send(w, body) }))
	defer server.Close()
	c := hubspot.New(hubspot.Options{
		BaseURL: server.URL, Credentials: hubspot.StaticToken("token"), Limits: hubspot.Limits{Per10s: 1000}, Backoff: time.Microsecond,
	})
	defer c.Close()
	page, err := c.List(t.Context(), "0-3", "", 0, hubspot.NewSelection([]string{"a"}, false))
	return page.Records, err
}

// fullReply is a page of 100 records, nearly all of it values that are kept.
func fullReply(send encoding) step {
	return func(t *testing.T, _ string) {
		const start, end, valueBytes = `{"results":[`, `{"id":"2"}]}`, hubspot.MaxReplyBytes/99 - 100
		record := `{"id":"1","properties":{"a":"` + strings.Repeat("x", valueBytes) + `"}},`
		padding := filler(" ", hubspot.MaxReplyBytes-len(start+end)-99*len(record))
		records, err := list(t, send, between(start, append(padding, piece{record, 99}), end))
		require.NoError(t, err)
		require.Equal(t, 100, len(records))
		require.Equal(t, valueBytes, strings.Count(records[98].Value("a"), "x"))
	}
}

func hugeReply(send encoding) step {
	return func(t *testing.T, _ string) {
		_, err := list(t, send, between(`{"results":[`, filler(" ", 4<<30), "]}"))
		require.ErrorContains(t, err, "passes the limit of 256 MB; lower hubspot.page_size")
		require.True(t, hubspot.Permanent(err))
	}
}

func replyOfTinyRecords(t *testing.T, _ string) {
	_, err := list(t, zipped, between(`{"results":[`, []piece{{strings.Repeat(`{"id":1},`, 100_000), 30}}, `{"id":1}]}`))
	require.ErrorIs(t, err, hubspot.ErrMalformed)
}

func refusalOfManyScopes(t *testing.T, _ string) {
	forbidden := func(w http.ResponseWriter, body []piece) {
		w.WriteHeader(http.StatusForbidden)
		chunked(w, body)
	}
	_, err := list(t, forbidden, between(`{"category":"MISSING_SCOPES","context":{"requiredScopes":[`, []piece{{numbered(`"s%d",`, 100_000), 1}}, `"z"]}}`))
	require.ErrorContains(t, err, "lacks the scope s0 or s1")
	require.Less(t, len(err.Error()), 2000)
}

var dataOut = dataout.Layout{Schema: "s", Ingested: time.Unix(1, 0), Earlier: func(table.ID) []table.Column { return nil }}

// land writes an item to the spool. It returns the rows of the feeds' last table, and why any table failed.
func land[T fmt.Stringer](t *testing.T, dir string, feeds []layout.Feed[T], item T) (rows [][]any, failed map[string]string) {
	folder := spool.Open(dir)
	out, err := spool.Resume(folder)
	require.NoError(t, err)
	defer out.Close()
	require.NoError(t, layout.Sink(out, feeds)(item))
	require.NoError(t, out.Commit(spool.Checkpoint{}))
	if len(out.Last.Failed) > 0 {
		return nil, out.Last.Failed
	}
	parts, err := (&spool.Manifest{Folder: folder}).CatchUp(feeds[len(feeds)-1].Table.ID)
	require.NoError(t, err)
	require.Len(t, parts, 1)
	parts[0].Path = folder.Locate(parts[0].Path)
	return readRows(t, parts[0]), nil
}

func readRows(t *testing.T, part table.Part) (rows [][]any) {
	require.NoError(t, table.ReadRows(part, func(row []any) error {
		rows = append(rows, append([]any(nil), row...))
		return nil
	}))
	return rows
}

// landValue takes a value from HubSpot's reply to OBJECT_PROPERTIES.
func landValue(t *testing.T, dir string, size int) (rows [][]any, failed map[string]string) {
	records, err := list(t, zipped, between(`{"results":[{"id":"1","properties":{"a":"`, filler("x", size), `"}}]}`))
	require.NoError(t, err)
	return land(t, dir, dataOut.Objects(extract.Objects{Type: hubspot.ObjectType{ID: "0-3"}}), &records[0])
}

func fullValue(t *testing.T, dir string) {
	const size = table.MaxValueBytes - len(`{"a":""}`) // the record's JSON is a value too
	rows, failed := landValue(t, dir, size)
	require.Empty(t, failed)
	require.Equal(t, size, strings.Count(rows[0][3].(string), "x"))
}

func hugeValue(t *testing.T, dir string) {
	_, failed := landValue(t, dir, 128*mb)
	require.Len(t, failed, 2)
	for _, cause := range failed {
		require.Contains(t, cause, "longer than the column's 16000000 bytes; leave its property out")
	}
}

// landEvent gives an event so many properties that its table needs the columns.
// Their names are in a script that leaves nothing of them in a column's name.
func landEvent(t *testing.T, dir string, columns int) (rows [][]any, failed map[string]string) {
	feeds := dataOut.Events(extract.Events{Type: "e_x"})
	event := hubspot.Event{ID: "1"}
	for i := range columns - len(feeds[0].Table.Columns) {
		event.Values = append(event.Values, hubspot.Value{Name: string([]rune{'一' + rune(i/1000), '一' + rune(i%1000)}), Text: strconv.Itoa(i)})
	}
	return land(t, dir, feeds, &event)
}

func fullTable(t *testing.T, dir string) {
	rows, failed := landEvent(t, dir, table.MaxColumns)
	require.Empty(t, failed)
	require.Len(t, rows[0], table.MaxColumns)
	require.Equal(t, "1017", rows[0][table.MaxColumns-2])
}

func hugeTable(t *testing.T, dir string) {
	_, failed := landEvent(t, dir, 100_000)
	require.Contains(t, failed["s.EVENTS_X"], "needs 100000 columns and a table holds at most 1024; select fewer")
}

// rowBytes leaves room in a pushed row for the syntax around its value.
const rowBytes = 16*mb - 16

func textRow(start, end string) step {
	return func(t *testing.T, dir string) { save(t, dir, start+strings.Repeat("x", rowBytes)+end) }
}

func endlessRow(start string) step {
	return func(t *testing.T, dir string) { saveGigabyte(t, dir, start) }
}

func parquetRow(size int) step {
	return func(t *testing.T, dir string) {
		var out bytes.Buffer
		w := table.NewWriter(table.Table{Columns: []table.Column{{Name: "a", Type: table.Text, Size: size}}}, &out)
		w.Text(strings.Repeat("x", size)).EndRow()
		_, err := w.Close()
		require.NoError(t, err)
		save(t, dir, out.String())
	}
}

func fullRow(t *testing.T, dir string) {
	source, err := file.Read(t.Context(), input(dir), []string{"a"}, filepath.Join(dir, "rows"))
	require.NoError(t, err)
	rows := readRows(t, source.Part)
	require.Equal(t, 1, len(rows))
	require.Equal(t, rowBytes, strings.Count(rows[0][1].(string), "x"))
}

func hugeRow(t *testing.T, dir string) {
	_, err := file.Read(t.Context(), input(dir), []string{"a"}, filepath.Join(dir, "rows"))
	require.ErrorContains(t, err, "the row is longer than 16 MB; shorten it")
}
