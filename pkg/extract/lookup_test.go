package extract

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/hubspot"
	sim "github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// lookup emits the field at each path of an entry.
func (w *world) lookup(listing hubspot.Listing, paths ...string) *source {
	s := Lookup{Listing: listing, Names: []string{"lookup"}}
	return &source{world: w, folder: w.spool.In("lookup"), read: func(ctx context.Context, job *Job, emit func(string) error) error {
		return s.Read(ctx, job, func(item *hubspot.Item) error {
			line := ""
			for _, path := range paths {
				line += item.Get(path).Text() + " "
			}
			return emit(line)
		})
	}}
}

func TestNoListIsLostWhenOffsetsShift(t *testing.T) {
	simulate(t, sim.Options{Lookups: sim.LookupSpec{Lists: 700}}, func(w *world) {
		want := []string{"1 "}
		w.at(sim.FamilyLists, 2, func() sim.Fault {
			w.must(w.DeleteList("1"))
			w.AddList(sim.List{Name: "new", ObjectTypeID: "0-1"})
			return sim.NoFault
		})
		got := w.lookup(hubspot.Lists, "listId").finish()
		for _, list := range w.Lists() {
			want = append(want, list.ID+" ")
		}
		w.same(want, got)
	})
}

func TestMembershipsSurviveKills(t *testing.T) {
	simulate(t, sim.Options{Limits: short, Lookups: sim.LookupSpec{Lists: 12, MembersPerList: 600}}, func(w *world) {
		s := w.lookup(hubspot.Memberships, "../id", "recordId")
		for range 2 {
			require.ErrorIs(t, s.job(context.Background(), s.resume(), time.Hour, 2000), errKilled)
		}
		var want []string
		for _, list := range w.Lists() {
			for member := range w.Memberships(list.ID) {
				want = append(want, fmt.Sprint(list.ID, " ", member.RecordID, " "))
			}
		}
		w.same(want, s.finish())
	})
}

func TestHalfAListIsNotPublished(t *testing.T) {
	simulate(t, sim.Options{Lookups: sim.LookupSpec{Lists: 1, MembersPerList: 600}}, func(w *world) {
		w.at(sim.FamilyMemberships, 2, func() sim.Fault {
			w.must(w.DeleteList("1"))
			return sim.NoFault
		})
		require.ErrorContains(t, w.lookup(hubspot.Memberships, "recordId").try(), "was deleted while it was being read")
	})
}

func TestEmailEventsInWindows(t *testing.T) {
	simulate(t, sim.Options{Lookups: sim.LookupSpec{EmailEvents: 40_000}}, func(w *world) {
		var want []string
		for event := range w.EmailEvents() {
			want = append(want, event.ID+" ")
		}
		w.same(want, w.lookup(hubspot.EmailEvents, "id").finish())
	})
}
