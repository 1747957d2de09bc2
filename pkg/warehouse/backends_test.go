package warehouse_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/duckdb"
	"github.com/hubweave/hubweave/pkg/warehouse/fabric"
)

// onEachBackend runs a test of the contract on DuckDB and on the emulator. It
// also runs on a real warehouse, in a schema of its own, if these are set:
// HUBWEAVE_TEST_FABRIC_SERVER, _WAREHOUSE, _TENANT_ID, _CLIENT_ID and _CLIENT_SECRET.
func onEachBackend(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("duckdb", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "test.duckdb")
		test(t, newFixture(t, func() (warehouse.Engine, error) { return duckdb.New(duckdb.Options{Path: path}) }))
	})
	onFabrics(t, test)
}

// bothWays is onEachBackend for publishing by rename and by rows.
func bothWays(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for way, keep := range map[string]bool{"rename": false, "rows": true} {
		t.Run(way, func(t *testing.T) {
			onEachBackend(t, func(t *testing.T, f *fixture) {
				f.keep = keep
				test(t, f)
			})
		})
	}
}

// onFabrics runs a test on the emulator, and on the real warehouse if there is one.
func onFabrics(t *testing.T, test func(*testing.T, *fixture)) {
	t.Run("fabricsim", func(t *testing.T) {
		_, options := startFabric(t, fabricsim.Options{})
		test(t, onFabric(t, options))
	})
	setting := func(name string) string { return os.Getenv("HUBWEAVE_TEST_FABRIC_" + name) }
	if setting("SERVER") == "" {
		return
	}
	t.Run("live", func(t *testing.T) {
		f := onFabric(t, fabric.Options{TenantID: setting("TENANT_ID"), ClientID: setting("CLIENT_ID"), Server: setting("SERVER"),
			Warehouse: setting("WAREHOUSE"), ClientSecret: func() (string, error) { return setting("CLIENT_SECRET"), nil }})
		t.Cleanup(f.dropSchema)
		test(t, f)
	})
}

func startFabric(t *testing.T, o fabricsim.Options) (*fabricsim.Server, fabric.Options) {
	o.Dir = t.TempDir()
	sim, err := fabricsim.Start(o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	return sim, fabric.Options{TenantID: sim.TenantID, ClientID: sim.ClientID, Server: sim.Addr, Warehouse: sim.Warehouse,
		ClientSecret: func() (string, error) { return sim.ClientSecret, nil }, CAFile: sim.CAFile, Endpoints: fabric.Endpoints(sim.Endpoints)}
}

func onFabric(t *testing.T, o fabric.Options) *fixture {
	return newFixture(t, func() (warehouse.Engine, error) { return fabric.New(o) })
}

func (f *fixture) dropSchema() {
	f.ctx = context.WithoutCancel(f.ctx)
	_ = f.Sweep(f.ctx, run("cleanup"), f.schema, func(string) bool { return true }) // some tests spoil the log
	for _, name := range f.tables() {
		f.exec("DROP TABLE " + f.name(name))
	}
	f.exec("DROP SCHEMA IF EXISTS " + f.engine.Quote(f.schema))
}
