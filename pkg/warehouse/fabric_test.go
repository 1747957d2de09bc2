package warehouse_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/fabric"
)

func onSim(t *testing.T, o fabricsim.Options) (*fabricsim.Server, *fixture) {
	t.Parallel()
	sim, options := startFabric(t, o)
	return sim, onFabric(t, options)
}

// upsetOnce gives a fate to the first request whose kind and text contain what.
func upsetOnce(t *testing.T, sim *fabricsim.Server, what string, fate func() fabricsim.Action) {
	var struck atomic.Bool
	sim.Set(func(s *fabricsim.Switches) {
		s.Hook = func(_ context.Context, r fabricsim.Request) fabricsim.Action {
			if strings.Contains(string(r.Kind)+" "+r.SQL, what) && struck.CompareAndSwap(false, true) {
				return fate()
			}
			return fabricsim.Action{}
		}
	})
	t.Cleanup(func() { require.True(t, struck.Load(), "nothing matched %q", what) })
}

func requireNoUploads(t *testing.T, sim *fabricsim.Server) {
	t.Helper()
	files, err := sim.Files()
	require.NoError(t, err)
	require.Empty(t, files)
}

func TestFabricRidesOutPassingFaults(t *testing.T) {
	for _, c := range []struct {
		what string
		fate fabricsim.Action
	}{
		{"CREATE TABLE", fabricsim.Action{LoseReply: true}},
		{"COPY INTO", fabricsim.Action{LoseReply: true}},
		{"COPY INTO", fabricsim.Action{Fail: 13840}},
		{"COUNT_BIG", fabricsim.Action{Fail: 3961}},
		{"DROP TABLE", fabricsim.Action{Fail: 1222}},
		{"sp_rename", fabricsim.Action{Drop: true}},
		{"sp_rename", fabricsim.Action{Fail: 24804}},
		{"commit", fabricsim.Action{LoseReply: true}},
		{"commit", fabricsim.Action{Fail: 24556}},
	} {
		t.Run(fmt.Sprintf("%s %+v", c.what, c.fate), func(t *testing.T) {
			sim, f := onSim(t, fabricsim.Options{})
			f.replace(run("1"), f.target("T", 0), "old")
			upsetOnce(t, sim, c.what, func() fabricsim.Action { return c.fate })
			f.replace(run("2"), f.target("T", 1), "a", "b")
			require.Equal(t, []string{"a", "b"}, f.values("T"))
			require.Equal(t, int64(2), f.inspect()["T"].Version)
			require.ElementsMatch(t, []string{"T", "SYNC_LOG"}, f.tables())
			requireNoUploads(t, sim)
		})
	}
}

func TestFabricUnderRandomFaults(t *testing.T) {
	sim, f := onSim(t, fabricsim.Options{Seed: 1, Switches: fabricsim.Switches{FaultRate: 0.05}})
	for version := range int64(6) {
		r, target := run(fmt.Sprint(version)), f.target("T", version)
		err := warehouse.ErrStagingLost
		for errors.Is(err, warehouse.ErrStagingLost) {
			var l loaded
			if l, err = f.tryLoad(r, target, f.part(target, r.ID)); err == nil {
				err = f.publish(l)
			}
		}
		require.NoError(t, err)
		f.sweep(r.ID)
	}
	require.Positive(t, sim.Faults())
	sim.Set(func(s *fabricsim.Switches) { s.FaultRate = 0 })
	require.Equal(t, []string{"5"}, f.values("T"))
	require.ElementsMatch(t, []string{"T", "SYNC_LOG"}, f.tables())
	requireNoUploads(t, sim)
}

func TestFabricFencesARivalWhoPublishesAfterTheCheck(t *testing.T) {
	// From its first statement on, the transaction holds a lock that the rival would wait for.
	for _, what := range []string{"begin", "OBJECT_ID"} {
		t.Run(what, func(t *testing.T) {
			sim, f := onSim(t, fabricsim.Options{})
			f.replace(run("1"), f.target("T", 0), "old")
			rival := f.with(f.another())
			slow, quick := f.load(run("slow"), f.target("T", 1), "older"), rival.load(run("quick"), f.target("T", 1), "newer")
			result := make(chan error, 1)
			upsetOnce(t, sim, "begin", func() fabricsim.Action {
				if what == "begin" {
					result <- rival.publish(quick)
				} else {
					upsetOnce(t, sim, what, func() fabricsim.Action {
						result <- rival.publish(quick)
						return fabricsim.Action{}
					})
				}
				return fabricsim.Action{}
			})
			requireRefused(t, f.publish(slow), warehouse.ErrFenced)
			require.NoError(t, <-result)
			require.Equal(t, []string{"newer"}, f.values("T"))
		})
	}
}

func TestFabricSweepRemovesAnInterruptedLoadsFiles(t *testing.T) {
	sim, f := onSim(t, fabricsim.Options{})
	dying := f.with(f.another())
	ctx, cancel := context.WithCancel(f.ctx)
	dying.ctx = ctx
	upsetOnce(t, sim, "COPY INTO", func() fabricsim.Action {
		cancel()
		return fabricsim.Action{Drop: true}
	})
	_, err := dying.tryLoad(run("dead"), f.target("T", 0), f.part(f.target("T", 0), "a"))
	require.ErrorIs(t, err, context.Canceled)

	f.sweep()
	files, err := sim.Files()
	require.NoError(t, err)
	require.Len(t, files, 1, "an open run keeps its files")
	f.sweep("dead")
	requireNoUploads(t, sim)
	require.Equal(t, []string{"SYNC_LOG"}, f.tables())
}

func TestFabricInTenantsThatDiffer(t *testing.T) {
	for name, o := range map[string]fabricsim.Options{
		"case-insensitive": {Collation: fabricsim.CaseInsensitive, Warehouse: "Sales & R;D [é]"},
		"slow to create":   {Switches: fabricsim.Switches{CreateAsync: true, NewLakehouseRefusals: 2, StorageTokenDelay: 2}},
		"small pages":      {Switches: fabricsim.Switches{PageSize: 1, RateLimited: 2, NoRedirect: true}},
	} {
		t.Run(name, func(t *testing.T) {
			sim, f := onSim(t, o)
			f.replace(run("1"), f.target("T", 0), "old")
			f.with(f.another()).replace(run("2"), f.target("T", 1), "new")
			require.Equal(t, []string{"new"}, f.values("T"))
			require.ElementsMatch(t, []string{sim.Lakehouse, fabric.DefaultLakehouse}, sim.Lakehouses())
		})
	}
}

func TestFabricRenewsTheStorageTokenOnEveryRun(t *testing.T) {
	// Tokens outlast the jump, so that only the 30 days of the storage token pass.
	sim, f := onSim(t, fabricsim.Options{Switches: fabricsim.Switches{TokenLifetime: 40 * 24 * time.Hour}})
	f.replace(run("1"), f.target("T", 0), "old")
	sim.Set(func(s *fabricsim.Switches) { s.ClockOffset = 31 * 24 * time.Hour })
	f.replace(run("2"), f.target("T", 1), "new")
	require.Equal(t, []string{"new"}, f.values("T"))
}

func TestFabricPicksUpARotatedSecret(t *testing.T) {
	t.Parallel()
	sim, options := startFabric(t, fabricsim.Options{})
	secret := "no longer right"
	options.ClientSecret = func() (string, error) { return secret, nil }
	f := onFabric(t, options)
	_, err := f.Inspect(f.ctx, run("1"), f.schema)
	require.ErrorContains(t, err, "`client_secret` is wrong")
	require.True(t, warehouse.Permanent(err))
	secret = sim.ClientSecret
	require.Empty(t, f.inspect())
}

func TestFabricNamesTheFix(t *testing.T) {
	const guid = "00112233-4455-4677-8899-aabbccddeeff"
	type sw = fabricsim.Switches
	for name, c := range map[string]struct {
		switches sw
		edit     func(*fabric.Options, *fabricsim.Server)
		want     string
		passes   bool
	}{
		"wrong secret": {edit: func(o *fabric.Options, _ *fabricsim.Server) {
			o.ClientSecret = func() (string, error) { return "hunter2", nil }
		}, want: "value, not its id"},
		"secret as client": {edit: func(o *fabric.Options, _ *fabricsim.Server) { o.ClientID = "hunter2" }, want: "`client_id`"},
		"wrong tenant":     {edit: func(o *fabric.Options, _ *fabricsim.Server) { o.TenantID = guid }, want: "`tenant_id`"},
		"wrong warehouse":  {edit: func(o *fabric.Options, _ *fabricsim.Server) { o.Warehouse = "Absent" }, want: `no warehouse named "Absent"`},
		"wrong workspace":  {edit: func(o *fabric.Options, _ *fabricsim.Server) { o.WorkspaceID = guid }, want: "`workspace_id`"},
		"a Lakehouse":      {edit: func(o *fabric.Options, s *fabricsim.Server) { o.Warehouse = s.Lakehouse }, want: "is a Lakehouse"},
		"a Lakehouse, APIs off": {switches: sw{PublicAPIsOff: true}, want: `"Landing" is a Lakehouse`,
			edit: func(o *fabric.Options, s *fabricsim.Server) { o.Warehouse, o.Load = s.Lakehouse, "auto" }},
		"no CA file":        {edit: func(o *fabric.Options, _ *fabricsim.Server) { o.CAFile = "" }, want: "`ca_file`"},
		"untrusted gateway": {switches: sw{UntrustedGateway: true}, want: "is not trusted"},
		"untrusted backend": {switches: sw{UntrustedBackend: true}, want: "is not trusted"},
		"expired secret":    {switches: sw{SecretExpired: true}, want: "has expired"},
		"viewer":            {switches: sw{Role: fabricsim.Viewer}, want: "Contributor role"},
		"no role":           {switches: sw{Role: fabricsim.NoRole}, want: "Contributor role"},
		"APIs off":          {switches: sw{PublicAPIsOff: true}, want: "can call Fabric public APIs"},
		"OneLake off":       {switches: sw{ExternalAppsOff: true}, want: "apps external to Fabric"},
		"workspace full":    {switches: sw{LakehouseRefusal: "WorkspaceItemsLimitExceeded"}, want: "`staging_lakehouse`"},
		"creation fails":    {switches: sw{CreateAsync: true, CreateFails: true}, want: "`staging_lakehouse`", passes: true},
		"paused":            {switches: sw{Paused: true}, want: "capacity is paused"},
		"throttled":         {switches: sw{Throttled: true}, want: "capacity is overloaded", passes: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim, options := startFabric(t, fabricsim.Options{Switches: c.switches})
			options.Load, options.Pause = fabric.PathCopyInto, time.Millisecond
			if c.edit != nil {
				c.edit(&options, sim)
			}
			f := onFabric(t, options)
			_, err := f.tryLoad(run("1"), f.target("T", 0), f.part(f.target("T", 0), "a"))
			require.ErrorContains(t, err, c.want)
			require.Equal(t, !c.passes, warehouse.Permanent(err), "%v", err)
			require.NotContains(t, err.Error(), "hunter2")
			require.NotContains(t, err.Error(), sim.ClientSecret)
		})
	}
}

func TestFabricAnswersJSONQuestions(t *testing.T) {
	sim, f := onSim(t, fabricsim.Options{})
	f.replace(run("1"), f.target("T", 0), `{"email":"zoë@example.com"}`)
	require.Equal(t, []string{"zoë@example.com"}, f.column("SELECT JSON_VALUE([VALUE], '$.email') FROM "+f.engine.Quote(sim.Warehouse)+"."+f.name("T")))
}
