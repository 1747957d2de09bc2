package hubspot

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func TestEachCallAgainstTheSimulator(t *testing.T) {
	sim, err := hubspotsim.Start(hubspotsim.Demo())
	require.NoError(t, err)
	defer sim.Close()
	c, ctx := New(Options{BaseURL: sim.URL, Credentials: StaticToken(sim.Token())}), t.Context()
	defer c.Close()

	account, err := c.Account(ctx)
	require.NoError(t, err)
	require.Equal(t, Account{ID: sim.PortalID(), TimeZone: "US/Eastern"}, account)
	custom, err := c.CustomTypes(ctx)
	require.NoError(t, err)
	require.Len(t, custom, 1)
	cars := custom[0]

	t.Run("records", func(t *testing.T) {
		properties, err := c.Properties(ctx, cars.ID)
		require.NoError(t, err)
		var names []string
		for _, p := range properties {
			names = append(names, p.Name)
		}
		listed, err := c.List(ctx, cars.ID, "", 0, NewSelection(names, true))
		require.NoError(t, err)
		searched, err := c.Search(ctx, cars, Query{}, NewSelection(names, false))
		require.NoError(t, err)
		read, err := c.BatchRead(ctx, cars.ID, append(slices.Collect(sim.IDs(cars.ID)), 1), NewSelection(names, true))
		require.NoError(t, err)
		require.Equal(t, 40, searched.Total)
		for _, records := range [][]Record{listed.Records, searched.Records, read} {
			require.Len(t, records, 40)
			for _, r := range records {
				want, _ := sim.Record(cars.ID, r.ID)
				require.Equal(t, want.Values, byName(r.Values))
				require.True(t, want.UpdatedAt.Equal(r.UpdatedAt))
			}
		}
	})

	t.Run("links", func(t *testing.T) {
		types, err := c.LinkTypes(ctx, cars.ID, "0-1")
		require.NoError(t, err)
		require.Len(t, types, len(sim.AssociationTypes(cars.ID, "0-1")))
		var inputs []LinkCursor
		for id := range sim.IDs(cars.ID) {
			inputs = append(inputs, LinkCursor{ID: id})
		}
		var want []Link
		for l := range sim.Links(cars.ID, "0-1") {
			for _, kind := range l.Types {
				want = append(want, Link{l.FromID, l.ToID, LinkType{kind.Category, int64(kind.TypeID), kind.Label}})
			}
		}
		links, more, err := c.Links(ctx, cars.ID, "0-1", inputs)
		require.NoError(t, err)
		require.Empty(t, more)
		require.ElementsMatch(t, want, links)
	})

	t.Run("events", func(t *testing.T) {
		const drives = "pe4242424_test_drive"
		types, err := c.EventTypes(ctx)
		require.NoError(t, err)
		require.Subset(t, types, sim.EventTypes())
		names, known, err := c.EventProperties(ctx, drives)
		require.NoError(t, err)
		require.True(t, known)
		require.Subset(t, names, []string{"model", "hs_city", "notes"})
		first, cursor, err := c.Events(ctx, EventQuery{Type: drives})
		require.NoError(t, err)
		second, cursor, err := c.Events(ctx, EventQuery{Type: drives, Cursor: cursor})
		require.NoError(t, err)
		require.Empty(t, cursor)
		got, want := slices.Concat(first, second), slices.Collect(sim.Events(drives))
		require.Len(t, got, len(want))
		for i, e := range want {
			require.Equal(t, e.ID, got[i].ID)
			require.Equal(t, e.Properties, byName(got[i].Values))
		}
	})
}

func byName(values []Value) map[string]string {
	texts := map[string]string{}
	for _, v := range values {
		texts[v.Name] = v.Text
	}
	return texts
}
