package starter

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

const incremental = "mode: incremental"

// changing has a type, tickets, that is named only in a pair.
var changing = selection{objects: []string{"contacts", "deals", "cars"}, pairs: []string{"deals:contacts", "tickets:contacts"}}

func (w *world) chaos(seed uint64) *hubspotsim.Chaos {
	return hubspotsim.NewChaos(w.hub.Server, seed, []string{"contacts", "deals", "cars", "tickets"}, [][2]string{{"deals", "contacts"}, {"tickets", "contacts"}})
}

// later moves HubSpot's clock on.
func (w *world) later(d time.Duration) { w.hub.SetClockOffset(time.Until(w.hub.Now()) + d) }

// listed runs the sync, and returns the types whose records it read from the start.
func (w *world) listed(args ...string) []string {
	var mu sync.Mutex
	types := map[string]bool{}
	w.hub.SetHook(func(r hubspotsim.Request) hubspotsim.Fault {
		mu.Lock()
		defer mu.Unlock()
		if r.Family == hubspotsim.FamilyList && !r.Query.Has("after") && !r.Query.Has("archived") {
			types[r.Type] = true
		}
		return hubspotsim.NoFault
	})
	w.hubweave(0, append([]string{"run"}, args...)...)
	return slices.Sorted(maps.Keys(types))
}

func TestIncrementalEqualsASnapshot(t *testing.T) {
	account := hubspotsim.Demo().Scaled(0.6)
	account.IndexLag, account.Faults = time.Minute, hubspotsim.Faults{Rate: 0.03, Stall: 3 * time.Second}
	onBoth(t, account, func(w *world) {
		w.configure(changing.settings(incremental)...)
		chaos := w.chaos(uint64(len(w.destination)))
		w.hub.SetHook(func(hubspotsim.Request) hubspotsim.Fault {
			chaos.Change(1)
			return hubspotsim.NoFault
		})
		w.fabric.Set(func(s *fabricsim.Switches) { s.FaultRate = 0.01 })
		for i, pause := range []time.Duration{0, 2 * time.Hour, 30 * time.Second, 3 * time.Hour} {
			chaos.Change(60)
			w.later(pause)
			require.Equal(w, i > 0, w.run(0).Incremental)
		}
		w.hub.SetHook(nil)
		w.fabric.Set(func(s *fabricsim.Switches) { s.FaultRate = 0 })
		w.later(2 * time.Minute)
		run := w.run(0)
		require.True(w, run.Incremental)
		want := w.truth(changing)
		w.requireTables(want)
		for _, table := range run.Tables {
			if table.Name != "SYNC_IDS" {
				require.EqualValues(w, len(want[table.Name]), *table.Rows, table.Name)
			}
		}
	})
}

func TestATableWhosePublishFailedCatchesUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Demo().Scaled(0.3), "warehouse")
	w.configure(changing.settings(incremental)...)
	w.run(0)
	chaos := w.chaos(7)
	for _, c := range []struct {
		table  string
		inFull []string
	}{{"OBJECT_PROPERTIES", nil}, {"SYNC_IDS", []string{"cars", "contacts", "deals"}}} {
		old := tables{c.table: w.table(c.table)}
		chaos.Change(60)
		w.later(2 * time.Hour)
		w.fabric.Set(func(s *fabricsim.Switches) {
			s.Hook = func(_ context.Context, r fabricsim.Request) fabricsim.Action {
				if strings.HasPrefix(r.SQL, "INSERT INTO ["+schema+"].["+c.table+"] ") {
					return fabricsim.Action{Fail: 229}
				}
				return fabricsim.Action{}
			}
		})
		require.Equal(t, []string{c.table}, slices.Collect(maps.Keys(failures(w.run(exitPartial)))))
		w.fabric.Set(func(s *fabricsim.Switches) { s.Hook = nil })
		w.requireTables(old)
		chaos.Change(30)
		w.later(2 * time.Hour)
		require.Equal(t, c.inFull, w.listed())
		w.requireTables(w.truth(changing))
	}
}

func TestWhatIsReadInFull(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Demo().Scaled(0.2), "warehouse")
	s := selection{objects: []string{"contacts", "deals"}, pairs: []string{"tickets:contacts"}}
	all := []string{"contacts", "deals", "tickets"}
	expect := func(types []string, args ...string) {
		t.Helper()
		w.configure(s.settings(incremental)...)
		w.later(time.Minute)
		require.Equal(t, types, w.listed(args...))
		w.requireTables(w.truth(s))
	}
	expect(all)
	require.NoError(t, w.hub.AddProperty("deals", hubspotsim.Property{Name: "later", Type: "string", Fill: 1}))
	expect([]string{"deals"})
	s.objects = []string{"deals", "cars"}
	expect([]string{"cars"})
	require.Contains(t, w.hubweave(0, "status").stdout.String(), "The last full snapshot: 20")
	w.admin("DROP TABLE " + schema + ".OBJECT_PROPERTIES")
	expect([]string{"cars", "deals"})

	all = []string{"cars", "deals", "tickets"}
	require.NoError(t, w.hub.Recalculate("deals", w.firstID("deals"), "later", "moved in silence"))
	w.later(24 * time.Hour)
	expect(all)
	expect(all, "--full")

	// A DELETE would pass over the rows that a policy hides.
	w.admin("CREATE FUNCTION " + schema + ".f(@id bigint) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS ok WHERE @id < 0")
	w.admin("CREATE SECURITY POLICY " + schema + ".p ADD FILTER PREDICATE " + schema + ".f(OBJECTID) ON " + schema + ".OBJECT_PROPERTIES WITH (STATE = ON)")
	require.Equal(t, []string{"cars", "deals"}, w.listed())

	w.configure(s.settings(incremental, "frequency: daily", "start: 2099-01-01")...)
	require.Contains(t, w.hubweave(0, "apply").stdout.String(), "every scheduled run will be a full one")
}

func TestEmailsAreIncremental(t *testing.T) {
	account := hubspotsim.Options{Lookups: hubspotsim.LookupSpec{MarketingEmails: 700, EmailEvents: 2500}}
	onBoth(t, account, func(w *world) {
		w.configure("lookups: [marketing_emails, email_events]", incremental)
		w.hub.AddEmailEvent(hubspotsim.EmailEvent{Type: "SENT", Recipient: "a@example.com"})
		w.run(0)
		emails := w.hub.MarketingEmails()
		require.NoError(w, w.hub.EditMarketingEmail(emails[0].ID, func(e *hubspotsim.MarketingEmail) { e.Subject = "Changed" }))
		require.NoError(w, w.hub.ArchiveMarketingEmail(emails[1].ID))
		w.hub.AddEmailEvent(hubspotsim.EmailEvent{Type: "OPEN", Recipient: "late@example.com", Created: time.Now().Add(-20 * time.Hour)})
		w.later(2 * time.Hour)
		require.EqualValues(w, 4, w.run(0).Requests)
		want := tables{}
		w.lookupTruth(want, nil)
		w.requireExact(tables{"MARKETING_EMAILS": want["MARKETING_EMAILS"], "EMAIL_EVENTS": want["EMAIL_EVENTS"]})
	})
}
