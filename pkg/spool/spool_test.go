package spool

import (
	"context"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/programs"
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
	m.missed = time.Time{}
	parts, err := m.CatchUp(numbers.ID)
	require.NoError(t, err)
	var all []int64
	for _, part := range parts {
		release, err := m.Folder.Fetch(&part)
		require.NoError(t, err)
		values, err := table.ReadInts(part)
		release()
		require.NoError(t, err)
		all = append(all, values...)
	}
	return all
}

// TestStores holds a directory and Azure to one contract.
func TestStores(t *testing.T) {
	for kind, open := range map[string]func(*testing.T, string) Folder{
		"directory": func(_ *testing.T, dir string) Folder { return Open(dir) },
		"azure":     func(t *testing.T, dir string) Folder { return OpenAzure(inAzurite(t, dir)) },
	} {
		t.Run(kind, func(t *testing.T) {
			dir := t.TempDir()
			root := open(t, dir)
			for name, test := range map[string]func(*testing.T, Folder){
				"documents": testDocuments, "commits": testRowsCountOnlyOnceCommitted, "rivals": testOneOfManyWritersWinsACheckpoint,
				"losses": testWhatHasGoneIsMissing, "locks": testLock,
			} {
				t.Run(name, func(t *testing.T) { test(t, root.In(name)) })
			}
			require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
				require.True(t, path == dir || info.Mode().Perm()&0o077 == 0, "%s is not private", path)
				return err
			}))
			require.NoError(t, root.Remove(""))
			names, err := root.List()
			require.NoError(t, err)
			require.Empty(t, names)
			require.NoError(t, root.Close())
			left, _ := os.ReadDir(dir)
			require.Empty(t, left)
		})
	}
}

func inAzurite(t *testing.T, scratch string) Azure {
	storage := programs.Azurite(t)
	return Azure{Container: storage.URL, Folder: "a b/spool", Account: storage.Account, Key: storage.Key, Scratch: scratch}
}

func testWhatHasGoneIsMissing(t *testing.T, f Folder) {
	for n := range int64(2) {
		require.NoError(t, resume(t, f, n).Commit(Checkpoint{}))
	}
	parts, err := (&Manifest{Folder: f}).CatchUp(numbers.ID)
	require.NoError(t, err)
	require.NoError(t, f.Remove(parts[0].Path))
	require.NoError(t, f.store.write(f.name(parts[1].Path), []byte("PAR1"), true))
	for _, part := range parts {
		_, err = f.Fetch(&part)
		require.ErrorIs(t, err, ErrMissing)
	}
	require.NoError(t, f.Remove(checkpointName(1)))
	_, err = (&Manifest{Folder: f, searched: time.Now().Add(-time.Minute)}).Next()
	require.ErrorIs(t, err, ErrMissing, "a later checkpoint shows that none is to come")
}

func testLock(t *testing.T, f Folder) {
	unlock, err := f.Lock(t.Context(), "x.lock")
	require.NoError(t, err)
	briefly, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err = f.Lock(briefly, "x.lock")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	unlock()
	unlock, err = f.Lock(t.Context(), "x.lock")
	require.NoError(t, err)
	unlock()
}

func TestAzureNamesTheFixAndNoKey(t *testing.T) {
	good := inAzurite(t, t.TempDir())
	wrongKey, wrongContainer := good, good
	wrongKey.Key, wrongContainer.Container = "d3Jvbmc=", good.Container+"s"
	for fix, settings := range map[string]Azure{"account_key": wrongKey, "no such container": wrongContainer} {
		_, err := Get[int](OpenAzure(settings), "x")
		require.ErrorContains(t, err, fix)
		require.NotErrorIs(t, err, ErrMissing)
		require.NotContains(t, err.Error(), settings.Key)
	}
}

func TestAddSurvivesALostReply(t *testing.T) {
	settings := inAzurite(t, t.TempDir())
	azurite, err := url.Parse(settings.Container)
	require.NoError(t, err)
	var lost atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: azurite.Host})
	proxy.ModifyResponse = func(r *http.Response) error {
		if !lost.Swap(true) {
			r.StatusCode = http.StatusGatewayTimeout
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	defer server.Close()
	settings.Container = server.URL + azurite.Path
	require.NoError(t, Add(OpenAzure(settings), "x", 1))
	require.ErrorIs(t, Add(OpenAzure(settings), "x", 1), fs.ErrExist)
}

func TestScratchOfAKilledProcessIsRemoved(t *testing.T) {
	parent := t.TempDir()
	killed, living, next := &scratch{parent: parent}, &scratch{parent: parent}, &scratch{parent: parent}
	for _, s := range []*scratch{killed, living, next} {
		if s == next {
			require.NoError(t, killed.held.Unlock())
		}
		_, err := s.workdir("")
		require.NoError(t, err)
	}
	require.NoDirExists(t, killed.dir)
	require.DirExists(t, living.dir)
}

func testDocuments(t *testing.T, root Folder) {
	f := root.State().In("a", "b")
	_, err := Get[int64](f, "x")
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NoError(t, Add(f, "x", 1))
	require.NoError(t, Put(f, "x", int64(1<<53+1)))
	require.ErrorIs(t, Add(f, "x", 3), fs.ErrExist)
	got, err := Get[int64](f, "x")
	require.NoError(t, err)
	require.EqualValues(t, 1<<53+1, got)

	require.NoError(t, Put(f.In("x y"), "z", 1))
	require.NoError(t, Put(root.State().In("a", "bc"), "z", 1))
	names, err := f.List()
	require.NoError(t, err)
	require.Equal(t, []string{"x", "x y"}, names)
	require.NoError(t, f.Remove(""))
	_, err = Get[int](root.State().In("a", "bc"), "z")
	require.NoError(t, err, "only the folder itself goes")
	names, err = f.List()
	require.NoError(t, err)
	require.Empty(t, names)
}

func TestCheckpointThatCannotBeReadIsNeverTakenForAFreshStart(t *testing.T) {
	for text, message := range map[string]string{`{"format":2,"body":[]}`: "upgrade", `{"format":1,"bo`: "000001.json", ``: "000001.json"} {
		f := Open(t.TempDir())
		require.NoError(t, os.WriteFile(f.Locate("000001.json"), []byte(text), 0o600))
		_, err := Resume(f)
		require.ErrorContains(t, err, message)
	}
}

func TestCheckpointOfFormat1StillResumes(t *testing.T) {
	f := Open(t.TempDir())
	require.NoError(t, os.WriteFile(f.Locate("000001.json"), []byte(`{"format":1,"body":{"records":7,"requests":2,"cursor":{"a":1}}}`), 0o600))
	require.Equal(t, Checkpoint{Progress: Progress{Records: 7, Requests: 2}, Cursor: []byte(`{"a":1}`)}, resume(t, f).Last)
}

func testRowsCountOnlyOnceCommitted(t *testing.T, f Folder) {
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

func testOneOfManyWritersWinsACheckpoint(t *testing.T, f Folder) {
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
