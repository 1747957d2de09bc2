package extract

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hubweave/hubweave/pkg/hubspot"
	sim "github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// mirror is a copy of a type that is kept up by reading changes.
type mirror struct {
	*world
	source Objects
	lines  map[int64]string
	cursor time.Time
	runs   int
}

func (w *world) mirror(o Objects) *mirror {
	m := &mirror{world: w, source: w.described(o), lines: map[int64]string{}, cursor: time.Now()}
	m.take(w.records(m.source))
	return m
}

func (m *mirror) take(lines []string) {
	for _, line := range lines {
		var id int64
		_, err := fmt.Sscan(line, &id)
		m.must(err)
		if m.lines[id] = line; strings.HasSuffix(line, " gone") {
			delete(m.lines, id)
		}
	}
}

// run reads the changes, with whatever befalls the source first.
func (m *mirror) run(befall func(*source)) {
	o, known := m.source, Known{Live: slices.Sorted(maps.Keys(m.lines))}
	o.Since, m.cursor = m.cursor.Add(-time.Hour).UnixMilli(), time.Now()
	m.runs++
	s := &source{world: m.world, folder: m.spool.In(fmt.Sprint(m.runs)), read: func(ctx context.Context, job *Job, emit func(string) error) error {
		return o.ReadChanges(ctx, job, known, func(r *hubspot.Record) error {
			if r.Gone {
				return emit(fmt.Sprint(r.ID, " gone"))
			}
			return emit(lineOf(r))
		})
	}}
	if befall != nil {
		befall(s)
	}
	lines := s.finish()
	require.Len(m.t, setOf(lines), len(lines), "a record was given twice")
	m.take(lines)
	require.Equal(m.t, slices.Sorted(maps.Keys(m.lines)), slices.Sorted(slices.Values(s.committed(liveIDs))), "the ids whose links are read")
}

func (m *mirror) requireEqual() { m.same(m.records(m.source), slices.Collect(maps.Values(m.lines))) }

func TestChangesAddUpToASnapshot(t *testing.T) {
	property(t, func(t *rapid.T, quirks sim.Quirks) {
		quirks.MergeKeepsPrimaryID, quirks.OpaqueListCursors = rapid.Bool().Draw(t, "merge keeps id"), rapid.Bool().Draw(t, "opaque")
		w := newWorld(t, sim.Options{Quirks: quirks, IndexLag: time.Minute, Faults: sim.Faults{Rate: 0.03},
			Types: []sim.TypeSpec{{Name: contacts, Records: rapid.IntRange(20, 1500).Draw(t, "records"), Archived: 3}}})
		m := w.mirror(Objects{Type: objectType(contacts), IDsOnly: rapid.IntRange(0, 3).Draw(t, "kind") == 0})
		chaos := sim.NewChaos(w.Server, rapid.Uint64().Draw(t, "seed"), []string{contacts}, nil)
		for range 3 {
			chaos.Change(rapid.IntRange(0, 40).Draw(t, "changes"))
			time.Sleep(time.Duration(rapid.SampledFrom([]int{0, 30, 7200}).Draw(t, "pause")) * time.Second)
			w.SetHook(func(sim.Request) sim.Fault {
				chaos.Change(1)
				return sim.NoFault
			})
			m.run(func(s *source) { s.interrupt(t) })
			w.SetHook(nil)
		}
		time.Sleep(2 * time.Minute)
		m.run(nil)
		m.requireEqual()
	})
}

func TestManyChangesInOneMillisecond(t *testing.T) {
	simulate(t, sim.Options{Types: []sim.TypeSpec{{Name: contacts, Records: 26_000}}}, func(w *world) {
		m := w.mirror(Objects{Type: objectType(contacts)})
		for _, id := range slices.Collect(w.IDs(contacts))[:25_000] {
			w.must(w.Edit(contacts, id, map[string]string{"firstname": "Bulk"}))
		}
		m.run(nil)
		m.requireEqual()
	})
}

func TestDeletionsAreFoundCheaply(t *testing.T) {
	simulate(t, sim.Options{Types: []sim.TypeSpec{{Name: contacts, Records: 100_000}}}, func(w *world) {
		m, ids := w.mirror(Objects{Type: objectType(contacts), IDsOnly: true}), slices.Collect(w.IDs(contacts))
		cost := func(remove func(string, int64) error, first, n int) int {
			for i := range n {
				w.must(remove(contacts, ids[first+i*len(ids)/n]))
			}
			before := w.Stats().Requests
			m.run(nil)
			m.requireEqual()
			return w.Stats().Requests - before
		}
		require.LessOrEqual(t, cost(w.Delete, 0, 0), 3)
		require.LessOrEqual(t, cost(w.Delete, 777, 10), 80)
		require.LessOrEqual(t, cost(w.Archive, 3, 300), 12)
	})
}

func TestTheIndexIsNeverBelieved(t *testing.T) {
	simulate(t, sim.Options{Types: []sim.TypeSpec{{Name: contacts, Records: 500, FirstID: 1000}}}, func(w *world) {
		w.must(w.HoldIndex(contacts, 5))
		w.must(w.CreateWithID(contacts, 5, map[string]string{"firstname": "Unindexed"}))
		m := w.mirror(Objects{Type: objectType(contacts)})
		w.SetIndexLag(time.Hour)
		_, err := w.Create(contacts, map[string]string{"firstname": "New"})
		w.must(err)
		m.run(nil)
		m.requireEqual()
	})
}

func TestChangesOfATypeWithoutSearch(t *testing.T) {
	const events = "marketing_events"
	simulate(t, sim.Options{Types: []sim.TypeSpec{{Name: events, Records: 250}}}, func(w *world) {
		m := w.mirror(Objects{Type: objectType(events)})
		sim.NewChaos(w.Server, 1, []string{events}, nil).Change(40)
		m.run(nil)
		m.requireEqual()
	})
}
