package extract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/hubspot"
	sim "github.com/hubweave/hubweave/pkg/sim/hubspotsim"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	require.TestingT
	Helper()
	Cleanup(func())
}

// world is a simulated account, a client and a spool, on a fake clock.
type world struct {
	*sim.Server
	t      tester
	client *hubspot.Client
	crowd  Crowd
	spool  spool.Folder
}

// short is a general budget that leaves most of the reading to search.
var short = sim.Limits{General: 5, Search: 5}

func simulate(t *testing.T, o sim.Options, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t, o)) })
}

func newWorld(t tester, o sim.Options) *world {
	time.Sleep(time.Until(time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC))) // after all generated data
	dir, err := os.MkdirTemp("", "extract")
	require.NoError(t, err)
	o.Latency.Base, o.Latency.PerRecord = 300*time.Millisecond, 2*time.Millisecond
	w := &world{Server: sim.New(o), t: t, spool: spool.Open(dir)}
	w.client = hubspot.New(hubspot.Options{
		BaseURL: "http://127.0.0.1", Transport: w, Credentials: hubspot.StaticToken(w.Token()),
		Limits: hubspot.Limits{Per10s: o.Limits.General},
	})
	t.Cleanup(func() {
		w.client.Close()
		require.NoError(t, os.RemoveAll(dir))
	})
	return w
}

// RoundTrip serves a request in memory, where the fake clock can run.
func (w *world) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	defer func() {
		if cause := recover(); cause == any(http.ErrAbortHandler) {
			err = errors.New("connection reset")
		} else if cause != nil {
			panic(cause)
		}
	}()
	r.Header.Del("Accept-Encoding")
	reply := httptest.NewRecorder()
	w.ServeHTTP(reply, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return reply.Result(), nil
}

// at runs change just before the nth request of a family is served, and fails
// the test if there is no such request.
func (w *world) at(family sim.Family, n int64, change func() sim.Fault) {
	var count atomic.Int64
	w.SetHook(func(r sim.Request) sim.Fault {
		if r.Family == family && count.Add(1) == n {
			return change()
		}
		return sim.NoFault
	})
	w.t.Cleanup(func() { require.GreaterOrEqual(w.t, count.Load(), n, "requests of the family %s", family) })
}

func (w *world) must(err error) {
	w.t.Helper()
	require.NoError(w.t, err)
}

func (w *world) calls(family sim.Family) int { return w.Stats().ByFamily[family] }

// source is something being read, with each item it emits put as a line of text.
type source struct {
	*world
	folder spool.Folder
	read   func(ctx context.Context, job *Job, emit func(string) error) error
	mu     sync.Mutex
	lines  []string // a spooled row is an index into these
}

var lineNumbers = &table.Table{ID: table.ID{Name: "lines"}, Columns: []table.Column{{Name: "N", Type: table.BigInt}}}

var errKilled = errors.New("killed")

func (s *source) resume() *spool.Output {
	out, err := spool.Resume(s.folder)
	s.must(err)
	return out
}

// job reads for a while. If it emits more than killAfter lines, it dies with no commit.
func (s *source) job(ctx context.Context, out *spool.Output, d time.Duration, killAfter int) error {
	defer out.Close()
	job := &Job{Client: s.client, Crowd: &s.crowd, Out: out, Until: time.Now().Add(d), Alive: func(spool.Progress) {}}
	return s.read(ctx, job, func(line string) error {
		rows, err := out.Rows(lineNumbers)
		if err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		rows.Int(int64(len(s.lines))).EndRow()
		s.lines = append(s.lines, line)
		if killAfter--; killAfter == -1 {
			return errKilled
		}
		return nil
	})
}

const never = -1

func (s *source) try() error { return s.job(context.Background(), s.resume(), time.Hour, never) }

// finish reads to the end, and returns the lines in committed parts.
func (s *source) finish() []string {
	s.t.Helper()
	s.must(s.try())
	require.True(s.t, s.resume().Last.Done, "the source is complete")
	var lines []string
	for _, n := range s.committed(lineNumbers) {
		lines = append(lines, s.lines[n])
	}
	return lines
}

func (s *source) committed(t *table.Table) []int64 {
	parts, err := (&spool.Manifest{Folder: s.folder}).CatchUp(t.ID)
	s.must(err)
	var all []int64
	for _, part := range parts {
		part.Path = s.folder.Locate(part.Path)
		ints, err := table.ReadInts(part)
		s.must(err)
		all = append(all, ints...)
	}
	return all
}

// same compares two bags of lines, and shows a few of those that differ.
func (w *world) same(want, got []string) {
	w.t.Helper()
	surplus := map[string]int{}
	for _, line := range got {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	var wrong []string
	for line, n := range surplus {
		if n != 0 {
			wrong = append(wrong, fmt.Sprintf("%.300s (%+d)", line, n))
		}
	}
	slices.Sort(wrong)
	require.NotEmpty(w.t, want)
	require.Empty(w.t, wrong[:min(len(wrong), 4)], "%d lines differ; got %d, want %d", len(wrong), len(got), len(want))
}

func objectType(name string) hubspot.ObjectType {
	types := hubspot.StandardTypes()
	if i := slices.IndexFunc(types, func(t hubspot.ObjectType) bool { return t.Name == name }); i >= 0 {
		return types[i]
	}
	return hubspot.ObjectType{ID: name, Name: name}
}
