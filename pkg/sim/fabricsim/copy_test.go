package fabricsim_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	mssql "github.com/microsoft/go-mssqldb"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
)

// twoRows returns a Parquet file whose column A holds 1 and 2.
func twoRows(t *testing.T) []byte {
	t.Helper()
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required,
		schema.FieldList{schema.NewInt64Node("A", parquet.Repetitions.Required, -1)}, -1)
	require.NoError(t, err)
	var data bytes.Buffer
	w := file.NewParquetWriter(&data, root)
	group, err := w.AppendRowGroupChecked()
	require.NoError(t, err)
	column, err := group.NextColumn()
	require.NoError(t, err)
	require.NoError(t, errorOf(column.(*file.Int64ColumnChunkWriter).WriteBatch([]int64{1, 2}, nil, nil)))
	require.NoError(t, w.Close())
	return data.Bytes()
}

// staged returns a tenant with an empty table, and the URL of a file for it.
func staged(t *testing.T) (*tenant, string) {
	t.Helper()
	f := startWith(t, switches{TokenLifetime: 90 * 24 * time.Hour})
	f.admin("CREATE TABLE dbo.T (A bigint)")
	path := f.files() + "/run/part.parquet"
	require.NoError(t, f.create(path).UploadBuffer(t.Context(), twoRows(t), nil))
	return f, f.lakeURL(path)
}

func (f *tenant) copyFrom(location string) error {
	return errorOf(f.open().ExecContext(f.t.Context(), "COPY INTO dbo.T FROM '"+location+"' WITH (FILE_TYPE = 'PARQUET')"))
}

func TestCopyNeedsARecentRESTCall(t *testing.T) {
	first, location := staged(t)
	f := first.as(first.TenantID, first.AddPrincipal())
	requireNumber(t, 13840, f.copyFrom(location))
	f.get("/workspaces")
	require.NoError(t, f.copyFrom(location))

	f.use(switches{ClockOffset: 31 * 24 * time.Hour})
	requireNumber(t, 13840, f.copyFrom(location))
	f.get("/workspaces")
	require.NoError(t, f.copyFrom(location))

	f.use(switches{StorageTokenBroken: true})
	requireNumber(t, 13840, f.copyFrom(location))
	f.use(switches{StorageTokenDelay: 2})
	requireNumber(t, 13840, f.copyFrom(location))
	requireNumber(t, 13840, f.copyFrom(location))
	require.NoError(t, f.copyFrom(location))
	require.EqualValues(t, 6, f.count("dbo.T"))
}

func TestCopySources(t *testing.T) {
	f, location := staged(t)
	for _, refused := range []string{
		strings.Replace(location, f.WorkspaceID, "Revenue", 1),
		strings.Replace(location, "https://", "abfss://", 1),
		strings.Replace(location, "/Files/", "/Tables/", 1),
		f.lakeURL(f.WarehouseID + "/Files/part.parquet"),
	} {
		requireNumber(t, 13840, f.copyFrom(refused))
	}
	unflushed := f.files() + "/unflushed.parquet"
	require.NoError(t, errorOf(f.create(unflushed).AppendData(t.Context(), 0, streaming.NopCloser(bytes.NewReader(twoRows(t))), nil)))
	require.ErrorAs(t, f.copyFrom(f.lakeURL(unflushed)), new(mssql.Error))
	require.Zero(t, f.count("dbo.T"))

	folder := strings.TrimSuffix(location, "part.parquet")
	for _, accepted := range []string{location, folder, folder + "*.parquet"} {
		require.NoError(t, f.copyFrom(accepted))
	}
	f.use(switches{Hook: on(fabricsim.Statement, fabricsim.Action{LoseReply: true})})
	require.ErrorContains(t, f.copyFrom(location), "EOF")
	require.EqualValues(t, 8, f.count("dbo.T"))
}

func TestGrantSwitches(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A int); CREATE ROLE analysts")
	ctx, db := t.Context(), f.open()
	const grant = "GRANT SELECT ON OBJECT::dbo.T TO analysts"
	visible := func() (n int) {
		require.NoError(t, db.QueryRowContext(ctx, "SELECT COUNT(*) FROM sys.database_permissions WHERE class = 1").Scan(&n))
		return n
	}
	f.use(switches{GrantsRefused: true})
	require.ErrorAs(t, errorOf(db.ExecContext(ctx, grant)), new(mssql.Error))
	f.use(switches{})
	require.NoError(t, errorOf(db.ExecContext(ctx, grant)))
	require.Equal(t, 1, visible())

	f.use(switches{GrantsInvisible: true})
	require.Zero(t, visible())
	readable, err := f.CanRead("analysts", "dbo", "T")
	require.NoError(t, err)
	require.True(t, readable)
}
