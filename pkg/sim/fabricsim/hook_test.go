package fabricsim_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
)

func on(kind fabricsim.Kind, action fabricsim.Action) fabricsim.Hook {
	return func(_ context.Context, r fabricsim.Request) fabricsim.Action {
		if r.Kind != kind {
			return fabricsim.Action{}
		}
		return action
	}
}

// blockThen holds each request until it is cancelled, which interrupt brings about.
func blockThen(interrupt func()) fabricsim.Hook {
	return func(ctx context.Context, _ fabricsim.Request) fabricsim.Action {
		interrupt()
		<-ctx.Done()
		return fabricsim.Action{}
	}
}

func TestTheFatesOfACommit(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A int)")
	commit := func(action fabricsim.Action) error {
		f.use(switches{Hook: on(fabricsim.Commit, action)})
		tx := begin(t, f.open())
		require.NoError(t, errorOf(tx.ExecContext(t.Context(), "INSERT INTO dbo.T VALUES (1)")))
		return tx.Commit()
	}
	requireNumber(t, 24556, commit(fabricsim.Action{Fail: 24556}))
	requireNumber(t, 24804, commit(fabricsim.Action{Fail: 24804}))
	require.ErrorContains(t, commit(fabricsim.Action{Drop: true}), "EOF")
	require.Zero(t, f.count("dbo.T"))
	require.ErrorContains(t, commit(fabricsim.Action{LoseReply: true}), "EOF")
	require.EqualValues(t, 1, f.count("dbo.T"))
}

func TestCancellingKeepsTheConnection(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A int)")
	conn, err := f.open().Conn(t.Context())
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	f.use(switches{Hook: blockThen(cancel)})
	require.ErrorIs(t, errorOf(conn.ExecContext(ctx, "INSERT INTO dbo.T VALUES (1)")), context.Canceled)

	f.use(switches{})
	count := -1
	require.NoError(t, conn.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM dbo.T").Scan(&count))
	require.Zero(t, count)
	require.NoError(t, conn.Close())
}

func TestPausingCancelsWhatIsRunning(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A int)")
	tx := begin(t, f.open())
	require.NoError(t, errorOf(tx.ExecContext(t.Context(), "INSERT INTO dbo.T VALUES (1)")))
	f.use(switches{Hook: blockThen(func() { f.use(switches{Paused: true}) })})
	requireNumber(t, 3617, errorOf(tx.ExecContext(t.Context(), "SELECT 1")))
	f.use(switches{})
	require.Error(t, tx.Commit())
	require.Zero(t, f.count("dbo.T"))
}

func TestCloseReleasesABlockedRequest(t *testing.T) {
	f := startWith(t, switches{})
	closed := make(chan error)
	f.use(switches{Hook: blockThen(func() { go func() { closed <- f.Close() }() })})
	require.Error(t, errorOf(f.open().ExecContext(t.Context(), "SELECT 1")))
	require.NoError(t, <-closed)
}

func TestTransientSQLFaultsCanBeRetried(t *testing.T) {
	f := startWith(t, switches{FaultRate: 0.3})
	f.admin("CREATE TABLE dbo.T (A int)")
	db, failures := f.open(), 0
	const insertOnce = "IF NOT EXISTS (SELECT 1 FROM dbo.T WHERE A = @p1) INSERT INTO dbo.T VALUES (@p1)"
	for i := range 20 {
		for errorOf(db.ExecContext(t.Context(), insertOnce, i)) != nil {
			failures++
			require.Less(t, failures, 100)
		}
	}
	require.Positive(t, failures)
	require.EqualValues(t, 20, f.count("dbo.T"))
}
