package extract

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/hubspot"
	sim "github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

const visits = "e_visited_page"

func visited(count int, quirks sim.Quirks) sim.Options {
	o := account(50, sim.Limits{General: 100})
	o.Quirks, o.Events = quirks, []sim.EventSpec{{Name: visits, Count: count, Properties: []string{"hs_url", "hs_city"}, Rare: []string{"hs_rare"}, Awkward: true}}
	return o
}

func (w *world) events(e Events) *source {
	e.Type = visits
	return &source{world: w, folder: w.spool.In(visits), read: func(ctx context.Context, job *Job, emit func(string) error) error {
		return e.Read(ctx, job, func(e *hubspot.Event) error {
			values := map[string]string{}
			for _, v := range e.Values {
				values[v.Name] = v.Text
			}
			return emit(fmt.Sprint(e.ID, e.ObjectID, e.OccurredAt.UnixMilli(), values))
		})
	}}
}

func (w *world) occurrences(s Events) []string {
	var lines []string
	for e := range w.Events(visits) {
		maps.DeleteFunc(e.Properties, func(name, _ string) bool { return s.Selected && !slices.Contains(s.Properties, name) })
		if at := e.OccurredAt.UnixMilli(); at >= s.Since {
			lines = append(lines, fmt.Sprint(e.ID, e.ObjectID, at, e.Properties))
		}
	}
	return lines
}

func (w *world) visit(at time.Time) {
	_, err := w.AddEvent(sim.Event{Type: visits, ObjectID: 7, OccurredAt: at})
	w.must(err)
}

func eachEventQuirk(t *testing.T, count int, test func(*world)) {
	for bits := range 8 {
		q := sim.Quirks{EventsAfterInclusive: bits&1 > 0, EventsBeforeInclusive: bits&2 > 0, EventsNewestFirst: bits&4 > 0, EventsRefuseBigPages: true}
		t.Run(fmt.Sprintf("after=%t before=%t newest=%t", q.EventsAfterInclusive, q.EventsBeforeInclusive, q.EventsNewestFirst), func(t *testing.T) {
			simulate(t, visited(count, q), test)
		})
	}
}

func TestEventsInBurstsAndInOneMillisecondArriveOnce(t *testing.T) {
	eachEventQuirk(t, 1500, func(w *world) {
		burst := w.Now().Add(-48 * time.Hour)
		for i := range 1500 {
			w.visit(burst.Add(time.Duration(i-3000) * time.Millisecond))
		}
		for range 2100 {
			w.visit(burst)
		}
		for _, at := range []time.Time{time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC), burst.Add(time.Millisecond), w.Now().AddDate(1, 0, 0)} {
			w.visit(at)
		}
		w.same(w.occurrences(Events{}), w.events(Events{}).finish())
		require.Less(w.t, w.calls(sim.FamilyEvents), 350)
	})
}

func TestEventsSinceAndSelectionAreExact(t *testing.T) {
	eachEventQuirk(t, 600, func(w *world) {
		since := slices.Collect(w.Events(visits))[300].OccurredAt
		w.visit(since.Add(-time.Millisecond))
		s := Events{Since: since.UnixMilli(), Selected: true, Properties: []string{"hs_city"}}
		w.same(w.occurrences(s), w.events(s).finish())
	})
}

func TestEventsThatAppearLateDisplaceNoOthers(t *testing.T) {
	for _, newestFirst := range []bool{false, true} {
		o := visited(4000, sim.Quirks{EventsNewestFirst: newestFirst})
		o.Faults.Rate = 0.05
		simulate(t, o, func(w *world) {
			w.visit(w.Now().Add(-10 * time.Minute))
			before, old := w.occurrences(Events{}), slices.Collect(w.Events(visits))
			w.SetHook(func(r sim.Request) sim.Fault {
				w.visit(old[r.Number*61%len(old)].OccurredAt)
				return sim.NoFault
			})
			got := w.events(Events{}).finish()
			require.Len(w.t, setOf(got), len(got))
			earlier := setOf(before)
			w.same(before, slices.DeleteFunc(got, func(line string) bool { return !earlier[line] }))
		})
	}
}

func TestEventsTakeLittleMoreThanARequestAPage(t *testing.T) {
	for _, newestFirst := range []bool{false, true} {
		simulate(t, visited(30_000, sim.Quirks{EventsNewestFirst: newestFirst}), func(w *world) {
			w.same(w.occurrences(Events{}), w.events(Events{}).finish())
			require.LessOrEqual(w.t, w.calls(sim.FamilyEvents), 375)
		})
	}
}

func TestWindowLongerThanAJobStillEnds(t *testing.T) {
	simulate(t, visited(0, sim.Quirks{}), func(w *world) {
		at := w.Now().Add(-time.Hour)
		for range 3000 {
			w.visit(at)
		}
		s := w.events(Events{})
		for range 30 {
			w.must(s.job(context.Background(), s.resume(), 3*time.Second, never))
		}
		require.True(w.t, s.resume().Last.Done)
		w.same(w.occurrences(Events{}), s.finish())
	})
}
