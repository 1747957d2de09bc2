package warehouse_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

func (f *fixture) createForeign(name string) {
	f.t.Helper()
	f.exec(f.engine.CreateSchema(f.schema))
	f.exec("CREATE TABLE " + f.name(name) + " (ID BIGINT, " + f.engine.Quote("VALUE") + " VARCHAR(20))")
	f.exec("INSERT INTO " + f.name(name) + " VALUES (1, 'theirs')")
}

func (f *fixture) sweep(closed ...string) {
	f.t.Helper()
	require.NoError(f.t, f.Sweep(f.ctx, run("sweeper"), f.schema, func(id string) bool {
		return len(closed) > 0 && closed[0] == id
	}))
}

func TestAStrangersTableIsLeftAlone(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		f.createForeign("BEFORE")
		_, err := f.Stage(f.ctx, run("1"), f.target("BEFORE", 0))
		requireRefused(t, err, warehouse.ErrNotOurs)
		require.Equal(t, []string{"BEFORE"}, f.tables(), "a refusal changes nothing")

		l := f.load(run("1"), f.target("DURING", 0), "ours")
		f.createForeign("DURING")
		requireRefused(t, f.publish(l), warehouse.ErrNotOurs)
		require.Equal(t, []string{"theirs"}, f.values("DURING"))

		l = f.load(run("1"), f.target("VIEWED", 0), "ours")
		f.exec("CREATE VIEW " + f.name("VIEWED") + " AS SELECT * FROM " + f.name("BEFORE"))
		requireRefused(t, f.publish(l), warehouse.ErrNotOurs)
		f.sweep("1")
		require.Equal(t, []string{"theirs"}, f.values("VIEWED"))
		f.exec("DROP VIEW " + f.name("VIEWED"))

		f.replace(run("1"), f.target("AFTER", 0), "ours")
		f.exec("DROP TABLE " + f.name("AFTER"))
		f.createForeign("AFTER")
		require.False(t, f.inspect()["AFTER"].Exists)
		_, err = f.Stage(f.ctx, run("2"), f.target("AFTER", 1))
		requireRefused(t, err, warehouse.ErrNotOurs)
	})
}

func TestAnotherSyncsOrAccountsTableIsLeftAlone(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		f.replace(run("1"), f.target("T", 0), "first")
		sandbox := warehouse.Run{Sync: "crm", Account: 2, ID: "2"}
		for _, other := range []warehouse.Run{sandbox, {Sync: "other", Account: run("").Account, ID: "3"}} {
			all, err := f.Inspect(f.ctx, other, f.schema)
			require.NoError(t, err)
			require.Empty(t, all)
			_, err = f.Stage(f.ctx, other, f.target("T", 0))
			requireRefused(t, err, warehouse.ErrNotOurs)
			require.ErrorContains(t, err, "9007199254740993")
		}

		f.exec("DROP TABLE " + f.name("T"))
		f.replace(sandbox, f.target("T", 0), "second")
		require.False(t, f.inspect()["T"].Exists)
		_, err := f.Stage(f.ctx, run("4"), f.target("T", 1))
		requireRefused(t, err, warehouse.ErrNotOurs)
	})
}

func TestADroppedTableComesBack(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		f.replace(run("1"), f.target("T", 0), "old")
		f.exec("DROP TABLE " + f.name("T"))
		require.False(t, f.inspect()["T"].Exists)
		f.replace(run("2"), f.target("T", 1), "new")
		require.Equal(t, []string{"new"}, f.values("T"))
	})
}

func TestOlderDataNeverReplacesNewer(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		for baseline := range int64(2) {
			slow := f.load(run(fmt.Sprint("laptop", baseline)), f.target("T", baseline), "older")
			f.with(f.another()).replace(run(fmt.Sprint("server", baseline)), f.target("T", baseline), "newer")
			requireRefused(t, f.publish(slow), warehouse.ErrFenced)
			_, err := f.Stage(f.ctx, slow.run, slow.target)
			requireRefused(t, err, warehouse.ErrFenced)
			require.Equal(t, []string{"newer"}, f.values("T"))
		}
	})
}

func TestOfTwoPublishesAtOnceOneWins(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		installations := []*fixture{f, f.with(f.another())}
		for baseline := range int64(4) {
			var loads []loaded
			for i, g := range installations {
				id := fmt.Sprint(baseline, "-", i)
				loads = append(loads, g.load(run(id), f.target("T", baseline), id))
			}
			results := make(chan error)
			for i, g := range installations {
				go func() { results <- g.publish(loads[i]) }()
			}
			first, second := <-results, <-results
			require.NotEqual(t, first == nil, second == nil, "%v and %v", first, second)
			requireRefused(t, errors.Join(first, second), warehouse.ErrFenced)
			winner := f.inspect()["T"]
			require.Equal(t, baseline+1, winner.Version)
			require.Equal(t, []string{winner.RunID}, f.values("T"))
		}
	})
}

func TestALogThatCannotBeReadIsRefused(t *testing.T) {
	refusedEverywhere := func(t *testing.T, f *fixture, kind error) {
		_, err := f.Inspect(f.ctx, run("2"), f.schema)
		requireRefused(t, err, kind)
		_, err = f.Stage(f.ctx, run("2"), f.target("U", 0))
		requireRefused(t, err, kind)
		requireRefused(t, f.Sweep(f.ctx, run("2"), f.schema, func(string) bool { return true }), kind)
	}
	t.Run("someone else's", func(t *testing.T) {
		onEachBackend(t, func(t *testing.T, f *fixture) {
			f.createForeign("SYNC_LOG")
			refusedEverywhere(t, f, warehouse.ErrNotOurs)
			require.Equal(t, []string{"theirs"}, f.values("SYNC_LOG"))
		})
	})
	t.Run("newer", func(t *testing.T) {
		onEachBackend(t, func(t *testing.T, f *fixture) {
			f.replace(run("1"), f.target("T", 0), "a")
			f.exec("INSERT INTO " + f.name("SYNC_LOG") + " (LOGFORMAT) VALUES (2)")
			refusedEverywhere(t, f, warehouse.ErrNewerFormat)
		})
	})
}

func TestSweepDropsOnlyDeadRunsStaging(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		f.sweep()
		f.createForeign("T_STAGE_AAAAAAAAAAAA")
		f.replace(run("closed"), f.target("LIVE", 0), "kept")
		f.load(run("closed"), f.target("T", 0), "a")
		f.load(run("old"), f.target("T", 0), "a")
		open, own := f.load(run("open"), f.target("T", 0), "a"), f.load(run("sweeper"), f.target("T", 0), "a")
		f.exec("UPDATE " + f.name("SYNC_LOG") + " SET LOGGEDAT = '2020-01-01' WHERE RUNID IN ('old', 'sweeper')")

		f.sweep("closed")
		want := []string{"SYNC_LOG", "LIVE", "T_STAGE_AAAAAAAAAAAA", open.staging.Table.Name, own.staging.Table.Name}
		require.ElementsMatch(t, want, f.tables())

		f.load(run("closed"), f.target("LATE", 0), "a")
		f.sweep("closed")
		require.ElementsMatch(t, want, f.tables(), "what a run stages after its sweep is swept too")

		var asked []string
		require.NoError(t, f.Sweep(f.ctx, run("sweeper"), f.schema, func(id string) bool {
			asked = append(asked, id)
			return false
		}))
		require.ElementsMatch(t, []string{"open", "sweeper"}, asked)
		require.NoError(t, f.publish(open))
	})
}
