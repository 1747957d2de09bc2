package warehouse_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

func TestEveryTypeArrivesUnchanged(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		target := f.target("T", 0)
		target.Table.Columns = append(target.Table.Columns, table.Column{Name: "FLAG", Type: table.Bool},
			table.Column{Name: "AT", Type: table.Timestamp}, table.Column{Name: "SHORT", Type: table.Text, Size: 4})
		long := strings.Repeat("Zoë 東京 😀 '\"\\\n", 70_000)
		l, err := f.tryLoad(run("1"), target, writePart(t, target.Table, func(w *table.Writer) {
			w.Int(math.MinInt64).Text("").Bool(false).Null().Text("a ").EndRow()
			w.Int(0).Null().Null().Null().Null().EndRow()
			w.Int(math.MaxInt64).Text(long).Bool(true).Time(readStarted).Text("😀").EndRow()
		}))
		require.NoError(t, err)
		require.NoError(t, f.publish(l))
		require.Equal(t, [][]any{
			{int64(math.MinInt64), "", false, nil, "a "},
			{int64(0), nil, nil, nil, nil},
			{int64(math.MaxInt64), long, true, readStarted, "😀"},
		}, f.query("SELECT * FROM "+f.name("T")+" ORDER BY ID"))
	})
}

func TestPublishReplacesAndLogs(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		require.Empty(t, f.inspect())
		f.replace(run("1"), f.target("T", 0), "old")
		f.replace(run("1"), f.target("EMPTY", 0))
		l := f.load(run("2"), f.target("T", 1), "a", "b")
		l.Memo = `{"cursor":"` + strings.Repeat("é'😀", 300_000) + `"}`
		require.Equal(t, []string{"old"}, f.values("T"))
		require.NoError(t, f.publish(l))
		require.NoError(t, f.publish(l), "a repeat succeeds")

		require.Equal(t, []string{"a", "b"}, f.values("T"))
		require.Empty(t, f.values("EMPTY"))
		require.ElementsMatch(t, []string{"T", "EMPTY", "SYNC_LOG"}, f.tables())
		all := f.inspect()
		require.Len(t, all, 2)
		require.WithinDuration(t, time.Now(), all["T"].At, 10*time.Minute)
		require.NotEmpty(t, l.staging.LoadPath)
		require.Equal(t, warehouse.Published{Table: "T", RunID: "2", Version: 2, Rows: 2, ReadStarted: readStarted,
			At: all["T"].At, Memo: l.Memo, LoadPath: l.staging.LoadPath, Exists: true}, all["T"])
		require.Equal(t, []string{"0"}, f.column("SELECT TABLEROWS FROM "+f.name("SYNC_LOG")+" WHERE STEP = 'published' AND TABLENAME = 'EMPTY'"))

		first, ok, err := f.PublishedBy(f.ctx, run("1"), l.target.Table.ID)
		require.NoError(t, err)
		require.True(t, ok)
		require.Equal(t, int64(1), first.Version)
		require.False(t, first.Exists)
		_, ok, err = f.PublishedBy(f.ctx, run("3"), l.target.Table.ID)
		require.NoError(t, err)
		require.False(t, ok)
	})
}

func TestPublishCountsAMergedTableEvenWhenRepeated(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		f.replace(run("1"), f.target("T", 0), "a", "b", "c")
		target := f.target("T", 1)
		target.Table.Key, target.Merge = target.Table.ColumnNames()[:1], &warehouse.Merge{}
		l := f.load(run("2"), target, "changed")
		for range 2 {
			rows, err := f.Publish(f.ctx, l.run, l.staging, l.target, l.Publication)
			require.NoError(t, err)
			require.Equal(t, int64(3), rows)
		}
	})
}

func TestAnUnchangedMemoIsStoredOnce(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		for i, memo := range []string{"a", "a", "a", "", "b", "a"} {
			target := f.target("T", int64(i))
			l, err := f.tryLoad(run(fmt.Sprint(i)), target)
			require.NoError(t, err)
			l.Memo = memo
			require.NoError(t, f.publish(l))
			require.Equal(t, memo, f.inspect()["T"].Memo)
		}
		require.Equal(t, []string{"a", "b", "a"}, f.column("SELECT MEMO FROM "+f.name("SYNC_LOG")+" WHERE MEMO IS NOT NULL ORDER BY TABLEVERSION"))
	})
}

func TestPartsMayLackLaterColumns(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		target := f.target("T", 0)
		narrow := target.Table
		narrow.Columns = narrow.Columns[:1]
		parts := []table.Part{f.part(target, "a"), writePart(t, narrow, func(w *table.Writer) { w.Int(7).EndRow() }),
			f.part(target), f.part(target, "a", "b"), f.part(target, "a")}
		l, err := f.tryLoad(run("1"), target, parts[:4]...)
		require.NoError(t, err)

		encoded, err := json.Marshal(l.staging)
		require.NoError(t, err)
		var decoded warehouse.Staging
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		l.staging, err = f.with(f.another()).Load(f.ctx, decoded, target, parts[4:])
		require.NoError(t, err)
		require.Equal(t, int64(5), l.staging.Rows)

		l.Publication = publication(parts...)
		require.NoError(t, f.publish(l))
		require.Equal(t, []string{"a", "a", "a", "b", "<nil>"}, f.values("T"))
	})
}

func TestNamesStayNames(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		f.schema += ` o'b]r"ü`
		for _, name := range []string{`a'; DROP "x]`, strings.Repeat("N", table.MaxNameLength)} {
			f.replace(run("it's 1"), f.target(name, 0), "old")
			f.replace(run("it's 2"), f.target(name, 1), "new")
			require.Equal(t, []string{"new"}, f.values(name))
			require.True(t, f.inspect()[name].Exists)
		}
		_, err := f.Stage(f.ctx, run("3"), f.target("SYNC_LOG", 0))
		require.True(t, warehouse.Permanent(err))
	})
}

func TestWidestTable(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		target := f.target("WIDE", 0)
		for i := len(target.Table.Columns); i < table.MaxColumns; i++ {
			target.Table.Columns = append(target.Table.Columns, table.Column{Name: fmt.Sprint("C", i), Type: table.Text})
		}
		l, err := f.tryLoad(run("1"), target, writePart(t, target.Table, func(w *table.Writer) {
			w.Int(1)
			for _, c := range target.Table.Columns[1:] {
				w.Text(c.Name)
			}
			w.EndRow()
		}))
		require.NoError(t, err)
		require.NoError(t, f.publish(l))
		require.Equal(t, []string{"C1023"}, f.column("SELECT C1023 FROM "+f.name("WIDE")))

		target.Table.Columns = append(target.Table.Columns, table.Column{Name: "MORE", Type: table.Text})
		_, err = f.Stage(f.ctx, run("2"), target)
		require.True(t, warehouse.Permanent(err))
	})
}

func TestWrongCountsKeepThePreviousData(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		f.replace(run("1"), f.target("T", 0), "old")
		for name, spoil := range map[string]func(*loaded){
			"a row too few":   func(l *loaded) { l.Rows++ },
			"a value too few": func(l *loaded) { l.Filled["VALUE"]++ },
			"staging dropped": func(l *loaded) { f.exec("DROP TABLE " + f.name(l.staging.Table.Name)) },
			"staged again":    func(l *loaded) { f.load(l.run, l.target, "newer") },
		} {
			l := f.load(run("2"), f.target("T", 1), "new")
			spoil(&l)
			err := f.publish(l)
			require.ErrorIs(t, err, warehouse.ErrStagingLost, name)
			require.False(t, warehouse.Permanent(err), name)
			require.Equal(t, []string{"old"}, f.values("T"), name)
		}
		f.replace(run("2"), f.target("T", 1), "new")
		require.ElementsMatch(t, []string{"T", "SYNC_LOG"}, f.tables())
	})
}

// unsure loses the reply to every load, which lands or not.
type unsure struct {
	warehouse.Engine
	lands bool
}

func (e unsure) Append(ctx context.Context, conn *sql.Conn, s warehouse.Staging, parts []table.Part) (path string, err error) {
	if e.lands {
		path, err = e.Engine.Append(ctx, conn, s, parts)
	}
	return path, errors.Join(err, errors.New("no reply"))
}

func TestUnknownLoadIsSettledByCounting(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		target := f.target("T", 0)
		_, err := f.with(unsure{f.another(), false}).tryLoad(run("1"), target, f.part(target, "a"))
		require.ErrorIs(t, err, warehouse.ErrStagingLost)
		require.ErrorContains(t, err, "no reply")
		f.with(unsure{f.another(), true}).replace(run("1"), target, "a")
		require.Equal(t, []string{"a"}, f.values("T"))
	})
}

func TestFailedLoadQuotesNoValue(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		target, asText := f.target("T", 0), f.target("T", 0).Table
		asText.Columns[0].Type = table.Text
		part := writePart(t, asText, func(w *table.Writer) { w.Text("ada@example.com").Null().EndRow() })
		_, err := f.tryLoad(run("1"), target, part)
		require.Error(t, err)
		require.NotContains(t, err.Error(), "ada@")

		require.NoError(t, os.Remove(part.Path))
		_, err = f.tryLoad(run("1"), target, part)
		require.ErrorContains(t, err, part.Path)
	})
}

func TestTablesGoSideBySideIntoANewSchema(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		installations := []*fixture{f, f.with(f.another())}
		var group errgroup.Group
		for i := range 8 {
			target := f.target(fmt.Sprint("T", i), 0)
			part, g := f.part(target, target.Table.Name), installations[i%2]
			group.Go(func() error {
				l, err := g.tryLoad(run("1"), target, part)
				if err != nil {
					return err
				}
				return g.publish(l)
			})
		}
		require.NoError(t, group.Wait())
		require.Len(t, f.inspect(), 8)
		for name := range f.inspect() {
			require.Equal(t, []string{name}, f.values(name))
		}
		require.Len(t, f.tables(), 9)
	})
}

func TestQuery(t *testing.T) {
	onEachBackend(t, func(t *testing.T, f *fixture) {
		f.replace(run("1"), f.target("T", 0), `{"email":"zoë@example.com"}`, "{}")
		require.Equal(t, [][]any{{int64(3), "12.50", 0.5, int64(7)}},
			f.query("SELECT SUM(ID), CAST(12.5 AS DECIMAL(10,2)), CAST(0.5 AS REAL), CAST(7 AS SMALLINT) FROM "+f.name("T")))

		var names []string
		enough := errors.New("enough")
		err := f.Query(f.ctx, "SELECT * FROM "+f.name("T"), func(n []string) error { names = n; return nil }, func([]any) error { return enough })
		require.Same(t, enough, err)
		require.Equal(t, []string{"ID", "VALUE"}, names)
		require.ErrorContains(t, f.Query(f.ctx, "SELECT * FROM "+f.name("ABSENT"), nil, nil), "ABSENT")
	})
}
