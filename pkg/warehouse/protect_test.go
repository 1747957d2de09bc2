package warehouse_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

const (
	role         = `o'r]le "x"`
	grantSchema  = "GRANT SELECT ON SCHEMA::{s} TO {r}"
	denyTable    = "DENY SELECT ON {s}.T TO {r}"
	denyColumns  = "DENY SELECT ON {s}.T (ID, [VALUE]) TO {r}"
	filterRows   = "CREATE FUNCTION {s}.f(@id bigint) RETURNS TABLE WITH SCHEMABINDING AS RETURN SELECT 1 AS ok WHERE @id < 0"
	createPolicy = "CREATE SECURITY POLICY {s}.p ADD FILTER PREDICATE {s}.f(ID) ON {s}.T WITH (STATE = ON)"
)

// guarded is a published table T, and a role.
type guarded struct {
	*fixture
	sim *fabricsim.Server
}

func newGuarded(t *testing.T, o fabricsim.Options, statements ...string) guarded {
	sim, f := onSim(t, o)
	f.schema += ` o'b]r"`
	g := guarded{f, sim}
	f.replace(run("1"), f.target("T", 0), "old")
	g.administer("CREATE ROLE {r}")
	g.administer(statements...)
	return g
}

func (g guarded) administer(statements ...string) {
	names := strings.NewReplacer("{s}", g.engine.Quote(g.schema), "{r}", g.engine.Quote(role))
	for _, statement := range statements {
		_, err := g.sim.Query(g.ctx, names.Replace(statement))
		require.NoError(g.t, err, statement)
	}
}

func (g guarded) readable(id table.ID) bool {
	can, err := g.sim.CanRead(role, id.Schema, id.Name)
	return err == nil && can
}

// watch checks before every request that the role can read T as given, and no staging table.
func (g guarded) watch(want bool) {
	var staging atomic.Pointer[table.ID]
	live := g.target("T", 0).Table.ID
	g.sim.Set(func(s *fabricsim.Switches) {
		s.Hook = func(_ context.Context, r fabricsim.Request) fabricsim.Action {
			if rest, ok := strings.CutPrefix(r.SQL, "COPY INTO ["); ok {
				schema, rest, _ := strings.Cut(rest, "].[")
				name, _, _ := strings.Cut(rest, "] (")
				staging.Store(&table.ID{Schema: strings.ReplaceAll(schema, "]]", "]"), Name: name})
			}
			if id := staging.Load(); g.readable(live) != want || id != nil && g.readable(*id) {
				g.t.Errorf("the role's access is wrong before %s %s", r.Kind, r.SQL)
			}
			return fabricsim.Action{}
		}
	})
	g.t.Cleanup(func() { require.NotNil(g.t, staging.Load()) })
}

func TestProtectionsSurvive(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		statements      []string
		readable, blind bool
	}{
		"grant":          {statements: []string{"GRANT SELECT ON {s}.T TO {r}"}, readable: true},
		"column grant":   {statements: []string{"GRANT SELECT ON {s}.T (ID) TO {r}"}, readable: true},
		"deny":           {statements: []string{grantSchema, denyTable}},
		"column deny":    {statements: []string{grantSchema, denyColumns}},
		"database grant": {statements: []string{"GRANT SELECT TO {r}", denyTable}},
		"mask":           {statements: []string{"GRANT SELECT TO {r}", "ALTER TABLE {s}.T ALTER COLUMN [VALUE] ADD MASKED WITH (FUNCTION = 'default()')"}, readable: true},
		"policy":         {statements: []string{grantSchema, filterRows, createPolicy}, readable: true},
		"bound view":     {statements: []string{"CREATE VIEW {s}.V WITH SCHEMABINDING AS SELECT ID FROM {s}.T"}},
		"unseen deny":    {statements: []string{grantSchema, denyTable}, blind: true},
		"unseen policy":  {statements: []string{filterRows, createPolicy}, blind: true},
	} {
		for _, o := range []fabricsim.Options{{}, {Collation: fabricsim.CaseInsensitive}} {
			t.Run(name+" "+o.Collation, func(t *testing.T) {
				g := newGuarded(t, o, c.statements...)
				g.sim.Set(func(s *fabricsim.Switches) { s.GrantsInvisible = c.blind })
				id := g.target("T", 0).Table.ID
				before := g.identity(id)
				g.watch(c.readable)
				g.replace(run("2"), g.target("T", 1), "a", "b")
				require.Equal(t, []string{"a", "b"}, g.values("T"))
				l := g.loadWider(run("3"), 2, "NEW] 'x'", "wider")
				require.NoError(t, g.publish(l))
				require.Equal(t, [][]any{{int64(1), "wider", "wider"}}, g.query("SELECT * FROM "+g.name("T")))
				require.Equal(t, before, g.identity(id))
				g.requireGone(l.staging)
			})
		}
	}
}

func TestATableWithOnlySchemaGrantsIsRenamed(t *testing.T) {
	g := newGuarded(t, fabricsim.Options{}, grantSchema)
	id := g.target("T", 0).Table.ID
	before := g.identity(id)
	g.replace(run("2"), g.target("T", 1), "new")
	require.NotEqual(t, before, g.identity(id))
	require.True(t, g.readable(id))
}

func TestACatalogThatRefusesMeansRows(t *testing.T) {
	g := newGuarded(t, fabricsim.Options{}, grantSchema, denyTable)
	g.sim.Set(func(s *fabricsim.Switches) {
		s.Hook = func(_ context.Context, r fabricsim.Request) fabricsim.Action {
			if strings.Contains(r.SQL, "sys.database_permissions") {
				return fabricsim.Action{Fail: 15871, Message: "not supported"}
			}
			return fabricsim.Action{}
		}
	})
	l := g.load(run("2"), g.target("T", 1), "new")
	require.False(t, g.readable(l.staging.Table))
	require.NoError(t, g.publish(l))
	require.Equal(t, []string{"new"}, g.values("T"))
	require.False(t, g.readable(l.target.Table.ID))
}

func TestAProtectionThatAppearsDuringTheRunSurvives(t *testing.T) {
	t.Parallel()
	for _, what := range []string{"COPY INTO", "begin", "DROP TABLE"} {
		t.Run(what, func(t *testing.T) {
			g := newGuarded(t, fabricsim.Options{}, grantSchema)
			upsetOnce(t, g.sim, what, func() fabricsim.Action {
				g.administer(denyTable)
				return fabricsim.Action{}
			})
			l := g.load(run("2"), g.target("T", 1), "new")
			require.NoError(t, g.publish(l))
			require.Equal(t, []string{"new"}, g.values("T"))
			require.False(t, g.readable(l.target.Table.ID))
			g.requireGone(l.staging)
		})
	}
}

func TestNoRowsGoIntoAStagingTableThatHasBecomeExposed(t *testing.T) {
	g := newGuarded(t, fabricsim.Options{}, grantSchema)
	target := g.target("T", 1)
	for _, expose := range []func(table.ID) string{
		func(table.ID) string { return denyTable },
		func(id table.ID) string { return "GRANT SELECT ON SCHEMA::" + id.Schema + " TO {r}" },
	} {
		staging, err := g.Stage(g.ctx, run("2"), target)
		require.NoError(t, err)
		g.administer(expose(staging.Table))
		require.True(t, g.readable(staging.Table))
		_, err = g.Load(g.ctx, staging, target, []table.Part{g.part(target, "secret")})
		require.ErrorIs(t, err, warehouse.ErrStagingLost)
		g.requireGone(staging)
	}
	g.watch(false)
	g.replace(run("2"), target, "new")
}

func TestWhatCannotBeWithheldIsNotPublished(t *testing.T) {
	g := newGuarded(t, fabricsim.Options{}, grantSchema, denyColumns)
	refuseGrants := func(on bool) { g.sim.Set(func(s *fabricsim.Switches) { s.GrantsRefused = on }) }
	refuseGrants(true)
	g.replace(run("2"), g.target("T", 1), "same columns")
	err := g.publish(g.loadWider(run("3"), 2, "NEW", "secret"))
	require.ErrorContains(t, err, "ALTER TABLE")
	require.True(t, warehouse.Permanent(err))
	require.Equal(t, [][]any{{int64(1), "same columns"}}, g.query("SELECT * FROM "+g.name("T")))

	refuseGrants(false)
	g.administer("GRANT SELECT TO {r}")
	refuseGrants(true)
	_, err = g.Stage(g.ctx, run("4"), g.target("T", 2))
	require.ErrorContains(t, err, "may read the whole warehouse")
}
