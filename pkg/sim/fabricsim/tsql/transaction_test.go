package tsql_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

const twoTables = "CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2); CREATE TABLE stage (n int); INSERT INTO stage VALUES (10)"

// turn is a batch in one of three sessions. One that waits must still be blocked when the next turn begins; its
// outcome is checked after the last.
type turn struct {
	session     int
	batch, want string
	waits       bool
}

func TestConcurrentSessions(t *testing.T) {
	const sum, swap = "SELECT SUM(n) FROM t", "BEGIN TRAN; DROP TABLE t; EXEC sp_rename 'stage', 't'"
	for name, turns := range map[string][]turn{
		"snapshot": {
			{0, "BEGIN TRAN", "", false}, {1, "DELETE FROM t WHERE n = 1; INSERT INTO t VALUES (5)", "", false},
			{0, sum, "3", false}, {0, "COMMIT; " + sum, "7", false},
		},
		"DML does not block readers": {{0, "BEGIN TRAN; DELETE FROM t", "", false}, {1, sum, "3", false}},
		"an error rolls back everything": {
			{0, "BEGIN TRAN; DELETE FROM t; DROP TABLE stage", "", false}, {0, "SELECT 1 / 0", "!8134", false},
			{0, "COMMIT", "!3902", false}, {1, sum + " WHERE EXISTS (SELECT 1 FROM stage)", "3", false},
		},
		"the first to commit wins, though it wrote last": {
			{0, "BEGIN TRAN; DELETE FROM t", "", false}, {1, "BEGIN TRAN; UPDATE t SET n = 4; " + sum, "8", false},
			{1, "COMMIT", "", false}, {0, "COMMIT", "!24556", false}, {0, sum, "8", false},
		},
		"conflict on no rows": {
			{0, "BEGIN TRAN; DELETE FROM t WHERE n = 8", "", false}, {1, "DELETE FROM t WHERE n = 9", "", false}, {0, "COMMIT", "!24556", false},
		},
		"inserts do not conflict": {
			{0, "BEGIN TRAN; DELETE FROM t", "", false}, {1, "INSERT INTO t VALUES (5)", "", false}, {0, "COMMIT; " + sum, "5", false},
		},
		"a reader behind a swap reads the new table": {{0, swap, "", false}, {1, sum, "10", true}, {0, "COMMIT", "", false}},
		"a reader behind a failed swap":              {{0, swap, "", false}, {1, sum, "3", true}, {0, "ROLLBACK", "", false}},
		"a transaction that spans a swap":            {{1, "BEGIN TRAN", "", false}, {0, swap + "; COMMIT", "", false}, {1, sum, "!3961", false}},
		"DDL waits for a reader, and later readers for it": {
			{0, "BEGIN TRAN; " + sum, "3", false}, {1, swap + "; COMMIT", "", true}, {2, sum, "10", true}, {0, sum + "; COMMIT", "3", false},
		},
		"lock timeout": {
			{0, "BEGIN TRAN; INSERT INTO t VALUES (1)", "", false}, {1, "SET LOCK_TIMEOUT 30000; " + swap, "!1222", false},
			{1, "SELECT @@TRANCOUNT, @@LOCK_TIMEOUT", "0,30000", false},
		},
		"uncommitted DDL blocks the catalog": {
			{0, "BEGIN TRAN; CREATE TABLE u (n int); SELECT COUNT(*) FROM sys.tables", "3", false},
			{1, "SET LOCK_TIMEOUT 5; SELECT name FROM sys.objects", "!1222", false},
			{2, "SELECT name FROM sys.tables", "!3961", true}, {0, "COMMIT", "", false},
			{1, "SELECT COUNT(*) FROM sys.tables", "3", false},
		},
		"deadlock": {
			{0, "BEGIN TRAN; " + sum, "3", false}, {1, "BEGIN TRAN; " + sum, "3", false},
			{0, "DROP TABLE t", "", true}, {1, "DROP TABLE t", "!1205", false},
		},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { playTurns(t, turns) }) })
	}
}

func playTurns(t *testing.T, turns []turn) {
	engine := open(t, tsql.Config{})
	sessions := []client{connect(t, engine, twoTables), connect(t, engine), connect(t, engine)}
	for _, turn := range turns {
		outcome := make(chan string, 1)
		go func() { outcome <- sessions[turn.session].outcome(turn.batch) }()
		check := func() { require.Equal(t, turn.want, <-outcome, turn.batch) }
		if !turn.waits {
			check()
			continue
		}
		synctest.Wait()
		require.Empty(t, outcome, "%s did not wait", turn.batch)
		defer check()
	}
}

func TestCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, tsql.Config{})
		connect(t, engine, twoTables, "BEGIN TRAN; DROP TABLE t")
		c := connect(t, engine, "BEGIN TRAN; DELETE FROM stage")
		ctx, cancel := context.WithCancel(t.Context())
		out, done := &recorder{}, make(chan error)
		go func() { done <- c.Exec(ctx, "SELECT * FROM t", nil, out) }()
		synctest.Wait()
		cancel()
		require.ErrorIs(t, <-done, context.Canceled)
		require.Equal(t, []tsql.TxChange{tsql.TxRollback}, out.changes)
		require.Equal(t, "10", c.outcome("SELECT n FROM stage"))
	})
}

func TestTransactionManagerAndReset(t *testing.T) {
	c, out := connect(t, open(t, tsql.Config{}), twoTables), &recorder{}
	require.NoError(t, c.Begin(t.Context(), out))
	c.must("DELETE FROM t WHERE n = 1")
	require.NoError(t, c.Commit(t.Context(), out))
	require.NoError(t, c.Begin(t.Context(), out))
	c.must("DELETE FROM t")
	require.NoError(t, c.Rollback(t.Context(), out))
	require.Equal(t, []tsql.TxChange{tsql.TxBegin, tsql.TxCommit, tsql.TxBegin, tsql.TxRollback}, out.changes)

	c.must("SET LOCK_TIMEOUT 5; BEGIN TRAN; DELETE FROM t")
	require.NoError(t, c.Reset())
	require.Equal(t, "2,-1", c.outcome("SELECT n, @@LOCK_TIMEOUT FROM t"))
}

func TestReaderNeverSeesAPartialPublish(t *testing.T) {
	engine := open(t, tsql.Config{})
	writer, reader := connect(t, engine, "CREATE TABLE t (n int); INSERT INTO t VALUES (0), (0)"), connect(t, engine)
	stop, seen := make(chan struct{}), make(chan map[string]bool, 1)
	go func() {
		outcomes := map[string]bool{}
		for {
			outcomes[reader.outcome("SELECT COUNT(*), COUNT(DISTINCT n) FROM t")] = true
			select {
			case <-stop:
				seen <- outcomes
				return
			default:
			}
		}
	}()
	publishes := []string{"DROP TABLE t; EXEC sp_rename 's', 't'", "DELETE FROM t; INSERT INTO t SELECT * FROM s; DROP TABLE s"}
	for i := 1; i <= 20; i++ {
		writer.play([]step{{fmt.Sprintf("CREATE TABLE s (n int); INSERT INTO s VALUES (%d), (%[1]d); BEGIN TRAN; %s; COMMIT", i, publishes[i%2]), ""}})
	}
	close(stop)
	require.Equal(t, map[string]bool{"2,1": true}, <-seen)
}

func TestCancellingARunningQueryKeepsTheSession(t *testing.T) {
	c := connect(t, open(t, tsql.Config{}), "CREATE TABLE t (n bigint); INSERT INTO t VALUES "+list(1000, "(%d)"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	err := c.Exec(ctx, "SELECT MAX(a.n * b.n + c.n * d.n) FROM t a, t b, t c, t d", nil, &recorder{})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Equal(t, "1000", c.outcome("SELECT COUNT(*) FROM t"))
}
