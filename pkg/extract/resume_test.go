package extract

import (
	"context"
	"errors"
	"flag"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	sim "github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func init() {
	// The command line can still choose others.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "10"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
}

// interrupt runs a few jobs that run out of time, are cancelled, or die with no commit.
func (s *source) interrupt(t *rapid.T) {
	for range rapid.IntRange(2, 8).Draw(t, "jobs") {
		d := time.Duration(rapid.IntRange(1, 40).Draw(t, "stop")) * 170 * time.Millisecond
		until, timeout, killAfter := time.Hour, time.Hour, never
		switch rapid.SampledFrom([]string{"until", "cancel", "kill"}).Draw(t, "how") {
		case "until":
			until = d
		case "cancel":
			timeout = d
		case "kill":
			killAfter = int(d / (4 * time.Millisecond))
		}
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		err := s.job(ctx, s.resume(), until, killAfter)
		cancel()
		if !errors.Is(err, errKilled) && !errors.Is(err, context.DeadlineExceeded) {
			s.must(err)
		}
	}
}

func property(t *testing.T, check func(*rapid.T, sim.Quirks)) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			check(t, sim.Quirks{
				ListOrder:            rapid.SampledFrom([]sim.ListOrder{sim.AscendingIDs, sim.AscendingIDs, sim.TwoPasses, sim.DescendingIDs}).Draw(t, "order"),
				ShortURLs:            rapid.Bool().Draw(t, "short URLs"),
				EventsAfterInclusive: rapid.Bool().Draw(t, "inclusive"),
				EventsNewestFirst:    rapid.Bool().Draw(t, "newest first"),
				DeadIDFailsBatch:     true,
				AssociationPageSize:  50,
			})
		})
	})
}

func TestInterruptedObjectsCommitEachRecordOnce(t *testing.T) {
	property(t, func(t *rapid.T, quirks sim.Quirks) {
		o := account(rapid.IntRange(15, 30).Draw(t, "hundreds")*100+1, short)
		o.Seed, o.Quirks, o.Faults.Rate = rapid.Uint64().Draw(t, "seed"), quirks, 0.05
		o.Types[0].Extra = []sim.Property{{Name: strings.Repeat("x", 9000)}} // too long for a short URL
		w := newWorld(t, o)
		ids := w.contactIDs()
		// A record that vanishes on the way puts its range in dispute.
		gone := ids[rapid.IntRange(0, len(ids)-1).Draw(t, "gone")]
		w.at(sim.FamilyList, 3, func() sim.Fault { w.must(w.Archive(contacts, gone)); return sim.NoFault })
		s := w.contacts()
		s.interrupt(t)
		got := s.finish()
		w.same(w.contactLines(), w.without(got, gone))
	})
}

func TestInterruptedPairsCommitEachLinkOnce(t *testing.T) {
	property(t, func(t *rapid.T, quirks sim.Quirks) {
		o := linked(2100, "companies")
		o.Quirks, o.Faults.Rate = quirks, 0.05
		w := newWorld(t, o)
		w.contactIDSource().finish()
		w.must(w.Archive(contacts, w.contactIDs()[rapid.IntRange(1, 2000).Draw(t, "gone")]))
		s := w.pair("companies")
		s.interrupt(t)
		w.same(w.links("companies"), s.finish())
	})
}

func TestInterruptedEventsCommitEachEventOnce(t *testing.T) {
	property(t, func(t *rapid.T, quirks sim.Quirks) {
		o := visited(3000, quirks)
		o.Limits.General, o.Faults.Rate = 20, 0.05
		w := newWorld(t, o)
		s := w.events(Events{})
		s.interrupt(t)
		w.same(w.occurrences(Events{}), s.finish())
	})
}

func TestRunKilledNearItsEndRepeatsFewRequests(t *testing.T) {
	o := account(8000, sim.Limits{General: 20})
	o.Quirks.OpaqueListCursors = true
	simulate(t, o, func(w *world) {
		s := w.contactIDSource()
		require.ErrorIs(w.t, s.job(context.Background(), s.resume(), time.Hour, 6050), errKilled)
		require.Len(w.t, s.finish(), 8000)
		require.LessOrEqual(w.t, w.calls(sim.FamilyList), 80+10)
	})
}

func TestWaitForTokensLeavesNothingUncommitted(t *testing.T) {
	o := account(1000, short)
	o.Quirks.OpaqueListCursors = true
	simulate(t, o, func(w *world) {
		s, ended := w.contactIDSource(), make(chan error)
		go func() { ended <- s.try() }()
		time.Sleep(9 * time.Second)
		committed := s.committed(liveIDs)
		w.must(<-ended)
		require.Len(w.t, committed, 500)
	})
}

func TestZombieLosesTheRaceForTheManifest(t *testing.T) {
	simulate(t, account(3000, short), func(w *world) {
		s := w.contacts()
		w.must(s.job(context.Background(), s.resume(), time.Second, never))
		zombie := s.resume()
		w.must(s.job(context.Background(), s.resume(), time.Second, never))
		require.ErrorIs(w.t, s.job(context.Background(), zombie, time.Hour, never), fs.ErrExist)
		w.same(w.contactLines(), s.finish())
	})
}
