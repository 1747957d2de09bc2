package spool

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/table"
)

var numbers = &table.Table{ID: table.ID{Schema: "s", Name: "NUMBERS"}, Columns: []table.Column{{Name: "N", Type: table.BigInt}}}

func resume(t *testing.T, f Folder, values ...int64) *Output {
	out, err := Resume(f)
	require.NoError(t, err)
	t.Cleanup(out.Close)
	rows, err := out.Rows(numbers)
	require.NoError(t, err)
	for _, v := range values {
		rows.Int(v).EndRow()
	}
	return out
}

func catchUp(t *testing.T, m *Manifest) []int64 {
	parts, err := m.CatchUp(numbers.ID)
	require.NoError(t, err)
	var all []int64
	for _, part := range parts {
		values, err := table.ReadInts(part)
		require.NoError(t, err)
		all = append(all, values...)
	}
	return all
}

func TestDocuments(t *testing.T) {
	f := Open(t.TempDir()).State().In("a", "b")
	_, err := Get[int64](f, "x")
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, Add(f, "x", 1))
	require.NoError(t, Put(f, "x", int64(1<<53+1)))
	require.ErrorIs(t, Add(f, "x", 3), fs.ErrExist)
	got, err := Get[int64](f, "x")
	require.NoError(t, err)
	require.EqualValues(t, 1<<53+1, got)

	entries, err := os.ReadDir(f.Local(""))
	require.NoError(t, err)
	require.Len(t, entries, 1, "no draft is left")
	require.NoError(t, f.Remove(""))
	names, err := f.List()
	require.NoError(t, err)
	require.Empty(t, names)
}

func TestCheckpointThatCannotBeReadIsNeverTakenForAFreshStart(t *testing.T) {
	for text, message := range map[string]string{`{"format":2,"body":[]}`: "upgrade", `{"format":1,"bo`: "000001.json", ``: "000001.json"} {
		f := Open(t.TempDir())
		require.NoError(t, os.WriteFile(f.Local("000001.json"), []byte(text), 0o600))
		_, err := Resume(f)
		require.ErrorContains(t, err, message)
	}
}

func TestCheckpointOfFormat1StillResumes(t *testing.T) {
	f := Open(t.TempDir())
	require.NoError(t, os.WriteFile(f.Local("000001.json"), []byte(`{"format":1,"body":{"records":7,"requests":2,"cursor":{"a":1}}}`), 0o600))
	require.Equal(t, Checkpoint{Progress: Progress{Records: 7, Requests: 2}, Cursor: []byte(`{"a":1}`)}, resume(t, f).Last)
}

func TestRowsCountOnlyOnceCommitted(t *testing.T) {
	f := Open(t.TempDir())
	follower := &Manifest{Folder: f}
	var want []int64
	for n := range int64(12) {
		resume(t, f, -1) // dies with no commit
		require.NoError(t, resume(t, f, n).Commit(Checkpoint{}))
		require.Equal(t, []int64{n}, catchUp(t, follower))
		want = append(want, n)
	}
	last := resume(t, f)
	require.NoError(t, last.Commit(Checkpoint{Progress: Progress{Done: true}}))
	require.Empty(t, last.Last.Parts, "a part has rows")
	later, err := Follow(f, 10)
	require.NoError(t, err)
	require.Equal(t, want[10:], catchUp(t, later))
	require.True(t, later.Last.Done)
}

func TestOneOfManyWritersWinsACheckpoint(t *testing.T) {
	f := Open(t.TempDir())
	var writers []*Output
	for n := range int64(8) {
		writers = append(writers, resume(t, f, n))
	}
	results := make(chan error)
	for _, out := range writers {
		go func() { results <- out.Commit(Checkpoint{}) }()
	}
	lost := 0
	for range writers {
		if err := <-results; err != nil {
			require.ErrorContains(t, err, "another attempt")
			lost++
		}
	}
	require.Equal(t, len(writers)-1, lost)
	require.Len(t, catchUp(t, &Manifest{Folder: f}), 1)
}

func TestPartWithABadRowIsNotCommitted(t *testing.T) {
	out := resume(t, Open(t.TempDir()), 1)
	rows, err := out.Rows(numbers)
	require.NoError(t, err)
	rows.EndRow()
	require.Error(t, out.Commit(Checkpoint{}))
	names, err := out.Folder.List()
	require.NoError(t, err)
	require.Empty(t, names)
}
