package extract

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/hubspot"
	sim "github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func linked(records int, to string) sim.Options {
	o := account(records, short)
	o.Types = append(o.Types, sim.TypeSpec{Name: "companies", Records: 700}, sim.TypeSpec{Name: "cars", ID: "2-7", Records: 700, FirstID: 1<<53 + 1})
	o.Pairs = []sim.PairSpec{{From: contacts, To: to, PerRecord: 1.2, Labels: []string{"Décideur"}, Busiest: 620}}
	return o
}

func (w *world) contactIDSource() *source {
	return w.objects(Objects{Type: objectType(contacts), IDsOnly: true})
}

func (w *world) pair(to string) *source {
	p := Pair{From: objectType(contacts), To: objectType(to)}
	return &source{world: w, folder: w.spool.In("pair"), read: func(ctx context.Context, job *Job, emit func(string) error) error {
		return p.Read(ctx, job, w.spool.In(p.From.ID), func(l *hubspot.Link) error { return emit(fmt.Sprint(l.From, l.To, l.Type)) })
	}}
}

func (w *world) links(to string) []string {
	var lines []string
	for l := range w.Links(contacts, to) {
		for _, t := range l.Types {
			lines = append(lines, fmt.Sprint(l.FromID, l.ToID, t))
		}
	}
	return lines
}

func TestLinksPastTheFirstPageAndOfCustomObjectsArrive(t *testing.T) {
	for _, to := range []string{"companies", "2-7"} {
		for _, quirks := range []sim.Quirks{{}, {AssociationPageSize: 100, ToObjectIDAsString: true, AssociationsHideLimits: true, UnknownFields: true}} {
			o := linked(1500, to)
			o.Quirks = quirks
			simulate(t, o, func(w *world) {
				w.contactIDSource().finish()
				s := w.pair(to)
				w.same(w.links(to), s.finish())
				require.EqualValues(w.t, 1500, s.resume().Last.Records)
			})
		}
	}
}

func TestPairFollowsRecordsThatAreStillBeingRead(t *testing.T) {
	o := linked(9000, "companies")
	o.Faults.Rate = 0.05
	simulate(t, o, func(w *world) {
		records, ended := w.contactIDSource(), make(chan error)
		w.at(sim.FamilyAssociations, 1, func() sim.Fault {
			require.False(w.t, records.resume().Last.Done)
			return sim.NoFault
		})
		go func() { ended <- records.try() }()
		w.same(w.links("companies"), w.pair("companies").finish())
		w.must(<-ended)
		require.Less(w.t, w.calls(sim.FamilyAssociations), 15)
	})
}

func TestThrottledBatchIsNotTakenForNoLinks(t *testing.T) {
	simulate(t, linked(1500, "companies"), func(w *world) {
		w.contactIDSource().finish()
		w.at(sim.FamilyAssociations, 2, func() sim.Fault { return sim.Fault429Category })
		w.same(w.links("companies"), w.pair("companies").finish())
	})
}

func TestDeadIDCostsOnlyItsOwnLinks(t *testing.T) {
	for _, spoils := range []bool{false, true} {
		o := linked(1500, "companies")
		o.Quirks.DeadIDFailsBatch = spoils
		simulate(t, o, func(w *world) {
			w.contactIDSource().finish()
			ids := w.contactIDs()
			w.must(w.Archive(contacts, ids[40]))
			w.must(w.Delete(contacts, ids[1400]))
			w.same(w.links("companies"), w.pair("companies").finish())
			require.Less(w.t, w.calls(sim.FamilyAssociations), 50)
		})
	}
}

func TestPairThatIsAlwaysRefusedFailsSoon(t *testing.T) {
	simulate(t, linked(6000, "companies"), func(w *world) {
		w.contactIDSource().finish()
		w.SetHook(func(r sim.Request) sim.Fault {
			if r.Family == sim.FamilyAssociations {
				return sim.Fault400
			}
			return sim.NoFault
		})
		require.ErrorContains(w.t, w.pair("companies").try(), "400")
		require.Less(w.t, w.calls(sim.FamilyAssociations), 500)
	})
}
