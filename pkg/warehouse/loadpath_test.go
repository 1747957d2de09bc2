package warehouse_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/fabric"
)

var loadPaths = []string{fabric.PathCopyInto, fabric.PathBulkCopy, fabric.PathInsert}

// onPath is onSim with a `load` setting and short pauses. It also returns the log.
func onPath(t *testing.T, load string, o fabricsim.Options) (*fabricsim.Server, *fixture, *bytes.Buffer) {
	t.Parallel()
	sim, options := startFabric(t, o)
	log := &bytes.Buffer{}
	options.Load, options.Pause, options.Logger = load, time.Millisecond, slog.New(slog.NewTextHandler(log, nil))
	return sim, onFabric(t, options), log
}

func (f *fixture) replaceWith(target warehouse.Target, parts ...table.Part) loaded {
	f.t.Helper()
	l, err := f.tryLoad(run("1"), target, parts...)
	require.NoError(f.t, err)
	require.NoError(f.t, f.publish(l))
	return l
}

func TestLoadPathsGiveIdenticalTables(t *testing.T) {
	texts := []string{"", "a\x00b", "Zoë 東京 🙂", "it's ]; -- @p1 ", "NULL", strings.Repeat("é", 1<<20)}
	for i, load := range loadPaths {
		t.Run(load, func(t *testing.T) {
			collation := []string{fabricsim.CaseSensitive, fabricsim.CaseInsensitive}[i%2]
			sim, f, _ := onPath(t, load, fabricsim.Options{Collation: collation, Warehouse: `It's "a" [b]; c=d`})
			f.schema = "it's [a].b"
			target := f.target("T", 0)
			target.Table.Columns = append(target.Table.Columns, table.Column{Name: "AT", Type: table.Timestamp},
				table.Column{Name: "O]K", Type: table.Bool}, table.Column{Name: "SIZED", Type: table.Text, Size: 6})
			want := [][]any{{int64(math.MinInt64), nil, nil, nil, nil}}
			l := f.replaceWith(target, writePart(t, target.Table, func(w *table.Writer) {
				w.Int(math.MinInt64).Null().Null().Null().Null().EndRow()
				for i := range 1100 {
					id, text, at := int64(1<<53+1+i), fmt.Sprint(i), readStarted.Add(time.Duration(i)*time.Microsecond)
					if i < len(texts) {
						text = texts[i]
					}
					w.Int(id).Text(text).Time(at).Bool(i%2 == 0).Text("東京").EndRow()
					want = append(want, []any{id, text, at, i%2 == 0, "東京"})
				}
			}))
			require.Equal(t, load, l.staging.LoadPath)
			got, err := sim.Query(f.ctx, "SELECT * FROM "+f.name("T")+" ORDER BY ID")
			require.NoError(t, err)
			require.Len(t, got, len(want))
			for i := range want {
				require.Equal(t, want[i], got[i])
			}

			wide := f.target("WIDE", 0)
			for i := len(wide.Table.Columns); i < table.MaxColumns; i++ {
				wide.Table.Columns = append(wide.Table.Columns, table.Column{Name: fmt.Sprint("C", i), Type: table.Text})
			}
			want = [][]any{{int64(0)}, {int64(1)}}
			f.replaceWith(wide, writePart(t, wide.Table, func(w *table.Writer) {
				for r := range want {
					w.Int(int64(r))
					for c := 1; c < table.MaxColumns; c++ {
						w.Text(fmt.Sprint(r, c))
						want[r] = append(want[r], fmt.Sprint(r, c))
					}
					w.EndRow()
				}
			}))
			got, err = sim.Query(f.ctx, "SELECT * FROM "+f.name("WIDE")+" ORDER BY ID")
			require.NoError(t, err)
			require.Equal(t, want, got)
		})
	}
}

func TestLoadFallsBack(t *testing.T) {
	type sw = fabricsim.Switches
	for name, c := range map[string]struct {
		switches  sw
		path, fix string
	}{
		"APIs off":       {sw{PublicAPIsOff: true}, fabric.PathBulkCopy, "can call Fabric public APIs"},
		"OneLake off":    {sw{ExternalAppsOff: true}, fabric.PathBulkCopy, "apps external to Fabric"},
		"workspace full": {sw{LakehouseRefusal: "WorkspaceItemsLimitExceeded"}, fabric.PathBulkCopy, "`staging_lakehouse`"},
		"creation fails": {sw{CreateAsync: true, CreateFails: true}, fabric.PathBulkCopy, "`staging_lakehouse`"},
		"no token":       {sw{StorageTokenBroken: true}, fabric.PathBulkCopy, "13840"},
		"bulk copy off":  {sw{ExternalAppsOff: true, BulkCopyOff: true}, fabric.PathInsert, "not a supported statement"},
	} {
		t.Run(name, func(t *testing.T) {
			sim, f, log := onPath(t, "auto", fabricsim.Options{Switches: c.switches})
			f.replace(run("1"), f.target("FIRST", 0), "a")
			seen := len(sim.Statements())
			l := f.replaceWith(f.target("T", 0), f.part(f.target("T", 0), "a", "b"))
			require.Equal(t, c.path, l.staging.LoadPath)
			require.Equal(t, []string{"a", "b"}, f.values("T"))
			later := strings.Join(sim.Statements()[seen:], "\n")
			require.NotContains(t, later, "COPY INTO")
			require.Equal(t, c.path == fabric.PathBulkCopy, strings.Contains(later, "INSERT BULK"))
			require.Equal(t, 1, strings.Count(log.String(), c.fix), log)
			require.Contains(t, f.engine.(*fabric.Engine).Fallback("1"), c.fix)

			f.load(run("1"), f.target("LEFT", 0), "a")
			f.sweep("1")
			require.ElementsMatch(t, []string{"FIRST", "T", "SYNC_LOG"}, f.tables())
			requireNoUploads(t, sim)

			sim.Set(func(s *sw) { *s = sw{} })
			if name != "creation fails" { // which leaves the name reserved
				require.Equal(t, fabric.PathCopyInto, f.load(run("2"), f.target("T", 1), "c").staging.LoadPath)
			}
		})
	}
}

func TestLoadOfALargeTableNeedsAFastPath(t *testing.T) {
	sim, f, _ := onPath(t, "", fabricsim.Options{})
	f.replace(run("1"), f.target("T", 0), "old")
	sim.Set(func(s *fabricsim.Switches) { s.ExternalAppsOff, s.BulkCopyOff = true, true })
	l := f.load(run("2"), f.target("T", 1), "a")
	_, err := f.Load(f.ctx, l.staging, l.target, []table.Part{f.part(l.target, make([]string, 99_999)...)})
	require.ErrorContains(t, err, "apps external to Fabric")
	require.True(t, warehouse.Permanent(err))
	require.Equal(t, []string{"old"}, f.values("T"))
}

func TestLoadNoticesTextCutShort(t *testing.T) {
	long := strings.Repeat("x", 2<<20)
	for _, load := range []string{"auto", fabric.PathBulkCopy} {
		t.Run(load, func(t *testing.T) {
			_, f, _ := onPath(t, load, fabricsim.Options{Switches: fabricsim.Switches{PublicAPIsOff: true, BulkCopyCutsAt: 1 << 20}})
			l := f.load(run("1"), f.target("T", 0), "a")
			staging, err := f.Load(f.ctx, l.staging, l.target, []table.Part{f.part(l.target, long)})
			if load != "auto" {
				require.ErrorContains(t, err, "stored 1048576 bytes of VALUE where 2097152 were sent")
				require.Equal(t, []string{"a"}, f.column("SELECT [VALUE] FROM "+warehouse.Qualified(f.engine, staging.Table)))
				return
			}
			require.NoError(t, err)
			require.Equal(t, fabric.PathInsert, staging.LoadPath)
			require.ElementsMatch(t, []string{"a", long}, f.column("SELECT [VALUE] FROM "+warehouse.Qualified(f.engine, staging.Table)))
			require.Equal(t, fabric.PathBulkCopy, f.load(run("1"), f.target("U", 0), "b").staging.LoadPath)
		})
	}
}

func TestLoadNeverLandsTwice(t *testing.T) {
	for load, sending := range map[string]string{fabric.PathBulkCopy: "bulk rows", fabric.PathInsert: "[VALUE]) VALUES"} {
		t.Run(load, func(t *testing.T) {
			sim, f, _ := onPath(t, load, fabricsim.Options{})
			for what, fates := range map[string][]fabricsim.Action{
				sending:  {{LoseReply: true}, {Drop: true}, {Fail: 24804}, {Fail: 24801}},
				"commit": {{LoseReply: true}, {Fail: 24556}},
			} {
				for _, fate := range fates {
					target := f.target("T", 0)
					staging, err := f.Stage(f.ctx, run("1"), target)
					require.NoError(t, err)
					upsetOnce(t, sim, what, func() fabricsim.Action { return fate })
					_, err = f.Load(f.ctx, staging, target, []table.Part{f.part(target, "a", "b")})
					require.NoError(t, err, "%s %+v", what, fate)
					require.Equal(t, []string{"a", "b"}, f.column("SELECT [VALUE] FROM "+warehouse.Qualified(f.engine, staging.Table)+" ORDER BY ID"))
				}
			}
		})
	}
}

func TestLoadByAForcedPathStillCallsTheAPI(t *testing.T) {
	sim, f, _ := onPath(t, fabric.PathInsert, fabricsim.Options{})
	for version := range int64(2) {
		sim.Set(func(s *fabricsim.Switches) { s.RateLimited = 1 })
		f.replace(run(fmt.Sprint(version)), f.target("T", version), "a")
		sim.Set(func(s *fabricsim.Switches) { require.Zero(t, s.RateLimited) })
	}
	require.Equal(t, []string{sim.Lakehouse}, sim.Lakehouses())
}

func TestLoadOutlivesItsTokens(t *testing.T) {
	sim, f, _ := onPath(t, fabric.PathCopyInto, fabricsim.Options{})
	age := func() { sim.Set(func(s *fabricsim.Switches) { s.ClockOffset += 2 * time.Hour }) }
	f.replace(run("1"), f.target("T", 0), "old")
	age()
	staging, err := f.Stage(f.ctx, run("2"), f.target("T", 1))
	require.NoError(t, err)
	age()
	part := f.part(f.target("T", 1), "new")
	staging, err = f.Load(f.ctx, staging, f.target("T", 1), []table.Part{part})
	require.NoError(t, err)
	age()
	require.NoError(t, f.publish(loaded{run("2"), f.target("T", 1), staging, publication(part)}))
	require.Equal(t, []string{"new"}, f.values("T"))
}

func TestLoadKeepsTheDataThroughLastingFaults(t *testing.T) {
	sim, f, _ := onPath(t, "", fabricsim.Options{})
	f.replace(run("1"), f.target("T", 0), "old")
	for want, fate := range map[string]fabricsim.Action{
		"holds a lock":    {Fail: 1222},
		"is overloaded":   {Fail: 24801},
		"is paused":       {Fail: 24802},
		"40 warehouses":   {Fail: 18456, Message: "Couldn't complete the operation because we reached a system limit."},
		"724 connections": {Fail: 10928, Message: "The user connection limit of 724 has been reached."},
	} {
		l := f.load(run("2"), f.target("T", 1), "new")
		var tries atomic.Int32
		sim.Set(func(s *fabricsim.Switches) {
			s.Hook = func(context.Context, fabricsim.Request) fabricsim.Action {
				tries.Add(1)
				return fate
			}
		})
		err := f.publish(l)
		require.ErrorContains(t, err, want)
		require.Equal(t, !warehouse.Permanent(err), tries.Load() > 2, want)
		sim.Set(func(s *fabricsim.Switches) { s.Hook = nil })
		require.Equal(t, []string{"old"}, f.values("T"))
	}
}

func TestLoadCancelledInMidStreamLeavesNoRow(t *testing.T) {
	sim, f, _ := onPath(t, fabric.PathBulkCopy, fabricsim.Options{})
	target := f.target("T", 0)
	staging, err := f.Stage(f.ctx, run("1"), target)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	upsetOnce(t, sim, "bulk rows", func() fabricsim.Action {
		cancel()
		return fabricsim.Action{}
	})
	_, err = f.Load(ctx, staging, target, []table.Part{f.part(target, make([]string, 300_000)...)})
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, f.query("SELECT ID FROM "+warehouse.Qualified(f.engine, staging.Table)))
	f.replace(run("1"), target, "a")
	require.Equal(t, []string{"a"}, f.values("T"))
}

func TestLoadGoesOnUnderAnotherPrincipal(t *testing.T) {
	t.Parallel()
	sim, options := startFabric(t, fabricsim.Options{})
	f := onFabric(t, options)
	f.replace(run("1"), f.target("T", 0), "old")
	other := sim.AddPrincipal()
	options.ClientID, options.ClientSecret = other.ClientID, func() (string, error) { return other.ClientSecret, nil }
	engine, err := fabric.New(options)
	require.NoError(t, err)
	f = f.with(engine)
	l := f.load(run("2"), f.target("T", 1), "new")
	require.Equal(t, fabric.PathCopyInto, l.staging.LoadPath)
	require.NoError(t, f.publish(l))
	require.Equal(t, []string{"new"}, f.values("T"))
}
