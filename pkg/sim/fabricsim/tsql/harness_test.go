package tsql_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// recorder is a Sink that keeps everything.
type recorder struct {
	columns []tsql.Column
	rows    [][]any
	counts  []int64
	infos   []int32
	changes []tsql.TxChange
}

func (r *recorder) Columns(columns []tsql.Column) error { r.columns = columns; return nil }
func (r *recorder) Row(values []any) error {
	r.rows = append(r.rows, append([]any(nil), values...))
	return nil
}
func (r *recorder) Done(rows int64) error    { r.counts = append(r.counts, rows); return nil }
func (r *recorder) Info(m *tsql.Error) error { r.infos = append(r.infos, m.Number); return nil }
func (r *recorder) Transaction(change tsql.TxChange, _ uint64) error {
	r.changes = append(r.changes, change)
	return nil
}

// String gives the rows as "a,b;c,d".
func (r *recorder) String() string {
	var lines []string
	for _, row := range r.rows {
		var cells []string
		for _, value := range row {
			switch v := value.(type) {
			case nil:
				value = "NULL"
			case time.Time:
				value = strings.TrimSuffix(v.Format("2006-01-02 15:04:05.999999"), " 00:00:00")
			}
			cells = append(cells, fmt.Sprint(value))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, ";")
}

type client struct {
	*tsql.Session
	t testing.TB
}

func open(t testing.TB, cfg tsql.Config) *tsql.Engine {
	t.Helper()
	cfg.Name = "My Sales"
	engine, err := tsql.Open(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	return engine
}

// connect opens a session and runs some batches in it.
func connect(t testing.TB, engine *tsql.Engine, setup ...string) client {
	t.Helper()
	session, err := engine.NewSession(t.Context(), "loader")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, session.Close()) })
	c := client{session, t}
	for _, batch := range setup {
		c.must(batch)
	}
	return c
}

func (c client) exec(batch string, args ...any) (*recorder, error) {
	var params []tsql.Param
	for i, arg := range args {
		params = append(params, tsql.Param{Name: fmt.Sprintf("@p%d", i+1), Value: arg})
	}
	out := &recorder{}
	return out, c.Exec(c.t.Context(), batch, params, out)
}

func (c client) must(batch string, args ...any) *recorder {
	c.t.Helper()
	out, err := c.exec(batch, args...)
	require.NoError(c.t, err, "%.200s", batch)
	return out
}

// outcome is the rows of a batch, or "!" and its error number.
func (c client) outcome(batch string, args ...any) string {
	out, err := c.exec(batch, args...)
	var sqlErr *tsql.Error
	switch {
	case errors.As(err, &sqlErr) && sqlErr.Number != 50000:
		return fmt.Sprintf("!%d", sqlErr.Number)
	case err != nil:
		return err.Error()
	}
	return out.String()
}

// step is a batch and its outcome.
type step struct{ batch, want string }

func (c client) play(steps []step) {
	c.t.Helper()
	for _, s := range steps {
		if got := c.outcome(s.batch); got != s.want {
			c.t.Errorf("%.300s\n got: %.300s\nwant: %s", s.batch, got, s.want)
		}
	}
}

func eachCollation(t *testing.T, test func(*testing.T, *tsql.Engine)) {
	for _, collation := range []string{tsql.CaseSensitive, tsql.CaseInsensitive} {
		t.Run(collation, func(t *testing.T) { test(t, open(t, tsql.Config{Collation: collation})) })
	}
}
