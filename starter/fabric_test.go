package starter

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func TestSyncKeepsProtections(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Demo(), "warehouse")
	s := selection{objects: []string{"deals"}, events: []string{"e_visited_page"}}
	w.configure(s.settings()...)
	w.run(0)
	w.admin("CREATE ROLE analysts")
	w.admin("GRANT SELECT ON SCHEMA::" + schema + " TO analysts")
	w.admin("DENY SELECT ON " + schema + ".EVENTS_VISITED_PAGE TO analysts")

	w.admin("ALTER TABLE " + schema + ".OBJECT_PROPERTIES ALTER COLUMN VALUE ADD MASKED WITH (FUNCTION = 'default()')")

	w.change() // the events gain a column
	var stagedMasks atomic.Int64
	w.fabric.Set(func(s *fabricsim.Switches) {
		s.ExternalAppsOff = true
		s.Hook = func(ctx context.Context, r fabricsim.Request) fabricsim.Action {
			if strings.HasPrefix(r.SQL, "INSERT BULK") && strings.Contains(r.SQL, "[OBJECT_PROPERTIES_STAGE") {
				masked, _ := w.fabric.Query(ctx, "SELECT name FROM sys.masked_columns")
				stagedMasks.Store(int64(len(masked) - 1))
			}
			return fabricsim.Action{}
		}
	})
	for _, table := range w.run(0).Tables {
		require.Equal(t, "bulk_copy", table.LoadPath)
	}
	w.requireExact(w.truth(s))
	require.EqualValues(t, 1, stagedMasks.Load(), "the staging copy is masked before it has rows")
	for table, want := range map[string]bool{"EVENTS_VISITED_PAGE": false, "OBJECT_PROPERTIES": true} {
		readable, err := w.fabric.CanRead("analysts", schema, table)
		require.NoError(t, err)
		require.Equal(t, want, readable, table)
	}
}

func TestPublishRowsKeepsTheTable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Demo(), "warehouse")
	s := selection{objects: []string{"deals"}}
	w.configure(s.settings("publish: Rows")...)
	const identity = "SELECT OBJECT_ID('" + schema + ".OBJECT_PROPERTIES')"
	w.run(0)
	before := w.admin(identity)

	w.change()
	other := w.fabric.AddPrincipal()
	w.edit(w.fabric.ClientID, other.ClientID)
	w.edit("${FABRIC_CLIENT_SECRET}", strconv.Quote(other.ClientSecret))
	w.run(0)
	w.requireExact(w.truth(s))
	require.Equal(t, before, w.admin(identity))
}

func TestLimitsFailATableAndCutNothing(t *testing.T) {
	t.Parallel()
	account := hubspotsim.Demo()
	wide := hubspotsim.EventSpec{Name: "e_wide", Count: 3}
	for i := range 1030 {
		wide.Properties = append(wide.Properties, "p"+strconv.Itoa(i))
	}
	account.Events = append(account.Events, wide)
	w := newWorld(t, account, "warehouse")
	s := selection{objects: []string{"deals"}, pairs: []string{"deals:contacts"}}
	w.configure(s.settings()...)
	w.run(0)
	old := w.truth(s)

	for _, size := range []int{16_000_001, 17 << 20} {
		deal := w.firstID("deals")
		require.NoError(t, w.hub.Edit("deals", deal, map[string]string{"dealname": strings.Repeat("x", size)}))
		w.configure("objects: [deals]", "associations: deals:contacts", "events: e_wide")
		failed := failures(w.run(exitPartial))
		require.Regexp(t, strconv.FormatInt(deal, 10)+".*dealname.*`properties`", failed["OBJECT_PROPERTIES"])
		require.Regexp(t, "1024.*`properties`", failed["EVENTS_WIDE"])
		require.Len(t, failed, 4, "the links are published")
		w.requireExact(old)
	}
}
