package warehouse_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/fabric"
)

// The tests in this file ask what Microsoft's documentation leaves open. Only a
// real tenant's answers count; the emulator keeps the tests themselves working.

func TestTenantLoadsThroughOneLake(t *testing.T) {
	t.Parallel()
	onFabrics(t, func(t *testing.T, f *fixture) {
		began := time.Now()
		l := f.load(run("1"), f.target("T", 0), "", "Zoë")
		t.Logf("the first load took %s", time.Since(began).Round(time.Second))
		require.NoError(t, f.publish(l))
		require.Equal(t, []string{"", "Zoë"}, f.values("T"))
		require.Equal(t, fabric.PathCopyInto, l.staging.LoadPath)
	})
}

func TestTenantNeverPublishesAColumnThatDidNotMatch(t *testing.T) {
	t.Parallel()
	onFabrics(t, func(t *testing.T, f *fixture) {
		target, misnamed := f.target("T", 0), f.target("T", 0)
		misnamed.Table.Columns[1].Name = "value"
		part := f.part(misnamed, "a")
		part.Columns = target.Table.ColumnNames()
		l, err := f.tryLoad(run("1"), target, part)
		if err == nil {
			err = f.publish(l)
		}
		t.Logf("a Parquet column in another case gives: %v", err)
		if err == nil {
			require.Equal(t, []string{"a"}, f.values("T"))
		} else {
			require.NotContains(t, f.tables(), "T")
		}
	})
}

func TestTenantShowsGrantsAndCountsDeletedRows(t *testing.T) {
	t.Parallel()
	onFabrics(t, func(t *testing.T, f *fixture) {
		f.replace(run("1"), f.target("T", 0), "a", "b")
		db, release, err := f.engine.Open(f.ctx, warehouse.Write)
		require.NoError(t, err)
		defer func() { require.NoError(t, release()) }()
		result, err := db.ExecContext(f.ctx, "DELETE FROM "+f.name("T"))
		require.NoError(t, err)
		deleted, err := result.RowsAffected()
		require.NoError(t, err)
		require.EqualValues(t, 2, deleted)

		id := f.target("T", 0).Table.ID
		protection, err := f.engine.Protection(f.ctx, db, id)
		require.NoError(t, err)
		require.Nil(t, protection, "this identity cannot be shown to see grants, so every table will have its rows replaced")

		if _, err := db.ExecContext(f.ctx, "GRANT SELECT ON "+f.name("T")+" (ID) TO public"); err != nil {
			t.Skipf("this identity may not grant, so a table with denied columns cannot gain one: %v", err)
		}
		before := f.identity(id)
		require.NoError(t, f.publish(f.loadWider(run("2"), 1, "NEW", "new")))
		require.Equal(t, before, f.identity(id))
		require.Equal(t, []string{"new"}, f.values("T"))
	})
}

func TestTenantHoldsTheLongestValueAndWideRows(t *testing.T) {
	t.Parallel()
	onFabrics(t, func(t *testing.T, f *fixture) {
		target, sized := f.target("T", 0), strings.Repeat("é", 4000)
		for i := range 3 {
			target.Table.Columns = append(target.Table.Columns, table.Column{Name: fmt.Sprint("C", i), Type: table.Text, Size: len(sized)})
		}
		longest := strings.Repeat("x", table.MaxValueBytes)
		l, err := f.tryLoad(run("1"), target, writePart(t, target.Table, func(w *table.Writer) {
			w.Int(1).Text(longest).Text(sized).Text(sized).Text(sized).EndRow()
		}))
		require.NoError(t, err)
		require.NoError(t, f.publish(l))
		row := f.query("SELECT * FROM " + f.name("T"))[0]
		require.True(t, row[1] == longest, "the longest value was changed")
		require.Equal(t, []any{sized, sized, sized}, row[2:])
	})
}
