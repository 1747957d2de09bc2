package fabricsim_test

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
)

var (
	moment   = time.Date(2027, 1, 2, 3, 4, 5, 123456000, time.UTC)
	day      = time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC)
	clock    = time.Date(1, 1, 1, 23, 59, 58, 123000000, time.UTC)
	longText = strings.Repeat("Größe 😀 ", 20_000)
	id       = mssql.UniqueIdentifier{0x00, 0x11, 0x22, 0x33, 0x44, 0x55, 0x46, 0x77, 0x88, 0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee, 0xff}
	wireID   = []byte{0x33, 0x22, 0x11, 0x00, 0x55, 0x44, 0x77, 0x46, 0x88, 0x99, 0xaa, 0xbb, 0xcc, 0xdd, 0xee, 0xff}
)

// storable has, for each type, a value to send and what the driver reads back.
var storable = []struct {
	sqlType    string
	sent, read any
}{
	{"bit", true, true},
	{"smallint", int64(-32768), int64(-32768)},
	{"int", int64(-7), int64(-7)},
	{"bigint", int64(math.MaxInt64), int64(math.MaxInt64)},
	{"real", 1.5, 1.5},
	{"float", -0.1, -0.1},
	{"decimal(38,9)", "-12345678901234567890.123456789", []byte("-12345678901234567890.123456789")},
	{"decimal(5,2)", "0.50", []byte("0.50")},
	{"date", day, day},
	{"datetime2(6)", moment, moment},
	{"varchar(10)", "né😀", "né😀"},
	{"varchar(8000)", "", ""},
	{"varchar(max)", longText, longText},
	{"varbinary(4)", []byte{0, 255}, []byte{0, 255}},
	{"varbinary(max)", []byte(longText), []byte(longText)},
	{"uniqueidentifier", id, wireID},
}

func bulkCopy(ctx context.Context, tx *sql.Tx, table string, columns []string, rows ...[]any) (int64, error) {
	statement, err := tx.PrepareContext(ctx, mssql.CopyIn(table, mssql.BulkOptions{Tablock: true}, columns...))
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		if _, err := statement.ExecContext(ctx, row...); err != nil {
			return 0, err
		}
	}
	result, err := statement.ExecContext(ctx)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func begin(t *testing.T, db *sql.DB) *sql.Tx {
	t.Helper()
	tx, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	return tx
}

func TestStorableTypesRoundTrip(t *testing.T) {
	f := startWith(t, switches{})
	ctx, db := t.Context(), f.open()
	var names, definitions, markers []string
	var sent, read []any
	for i, c := range storable {
		names = append(names, fmt.Sprint("C", i))
		definitions = append(definitions, names[i]+" "+c.sqlType)
		markers = append(markers, fmt.Sprint("@p", i+1))
		sent, read = append(sent, c.sent), append(read, c.read)
	}
	nulls := make([]any, len(storable))
	f.admin("CREATE TABLE dbo.T (" + strings.Join(definitions, ", ") + ")")

	for name, load := range map[string]func(*sql.Tx, []any) error{
		"parameters": func(tx *sql.Tx, row []any) error {
			return errorOf(tx.ExecContext(ctx, "INSERT INTO dbo.T VALUES ("+strings.Join(markers, ", ")+")", row...))
		},
		"bulk copy": func(tx *sql.Tx, row []any) error { return errorOf(bulkCopy(ctx, tx, "dbo.T", names, row)) },
	} {
		for _, c := range [][2][]any{{sent, read}, {nulls, nulls}} {
			tx := begin(t, db)
			require.NoError(t, load(tx, c[0]), name)
			got, pointers := make([]any, len(storable)), make([]any, len(storable))
			for i := range got {
				pointers[i] = &got[i]
			}
			require.NoError(t, tx.QueryRowContext(ctx, "SELECT * FROM dbo.T").Scan(pointers...), name)
			for i := range got {
				require.Equal(t, c[1][i], got[i], "%s by %s", storable[i].sqlType, name)
			}
			require.NoError(t, tx.Rollback())
		}
	}
}

// A time column stands apart because the parser refuses it in INSERT BULK.
func TestTimeRoundTrips(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A time(3))")
	ctx, db := t.Context(), f.open()
	require.NoError(t, errorOf(db.ExecContext(ctx, "INSERT INTO dbo.T VALUES (@p1)", clock)))
	var got time.Time
	require.NoError(t, db.QueryRowContext(ctx, "SELECT A FROM dbo.T").Scan(&got))
	require.Equal(t, clock, got)
}

func TestTextTravelsAsNVarChar(t *testing.T) {
	f := startWith(t, switches{})
	rows, err := f.open().QueryContext(t.Context(), "SELECT CAST('a' AS varchar(5)) AS A")
	require.NoError(t, err)
	types, err := rows.ColumnTypes()
	require.NoError(t, err)
	require.Equal(t, "NVARCHAR", types[0].DatabaseTypeName())
	require.NoError(t, rows.Err())
	require.NoError(t, rows.Close())
}

func TestParameterLimit(t *testing.T) {
	db := startWith(t, switches{}).open()
	require.NoError(t, errorOf(db.ExecContext(t.Context(), "SELECT 1", make([]any, 2098)...)))
	requireNumber(t, 8003, errorOf(db.ExecContext(t.Context(), "SELECT 1", make([]any, 2099)...)))
	require.NoError(t, db.PingContext(t.Context()))
}

func TestAFailedStatementEndsTheTransaction(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A int)")
	ctx, tx := t.Context(), begin(t, f.open())
	result, err := tx.ExecContext(ctx, "INSERT INTO dbo.T VALUES (@p1), (@p2)", 1, 2)
	require.NoError(t, err)
	affected, err := result.RowsAffected()
	require.NoError(t, err)
	require.EqualValues(t, 2, affected)
	requireNumber(t, 208, errorOf(tx.ExecContext(ctx, "SELECT A FROM dbo.Missing")))
	require.Error(t, errorOf(tx.ExecContext(ctx, "INSERT INTO dbo.T VALUES (3)")))
	require.Error(t, tx.Commit())
	require.Zero(t, f.count("dbo.T"))
	require.Positive(t, f.SQLTime())
}

func TestThePoolResetsAConnection(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A int); INSERT INTO dbo.T VALUES (1)")
	ctx, db := t.Context(), f.open()
	require.NoError(t, errorOf(db.ExecContext(ctx, "SET FMTONLY ON")))
	require.NoError(t, db.QueryRowContext(ctx, "SELECT A FROM dbo.T").Scan(new(int)))
	requests := f.Requests()
	require.Equal(t, requests[0].Connection, requests[1].Connection)
	require.Equal(t, []string{"SET FMTONLY ON", "SELECT A FROM dbo.T"}, f.Statements())
}

type messages chan string

func (m messages) Log(_ context.Context, _ msdsn.Log, message string) { m <- message }

func TestInformationalMessages(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A int)")
	received := make(messages, 10)
	mssql.SetContextLogger(received)
	t.Cleanup(func() { mssql.SetContextLogger(nil) })
	config := f.config(f.Warehouse)
	config.LogFlags = msdsn.LogMessages
	require.NoError(t, errorOf(f.openWith(config, sqlScope).ExecContext(t.Context(), "EXEC sp_rename 'dbo.T', 'U'")))
	require.NotEmpty(t, received)
}

func TestBulkCopy(t *testing.T) {
	f := startWith(t, switches{})
	f.admin("CREATE TABLE dbo.T (A bigint, B varchar(20))")
	ctx, db, columns := t.Context(), f.open(), []string{"B", "A"}
	rows := make([][]any, 5000)
	for i := range rows {
		rows[i] = []any{fmt.Sprint("é", i), i}
	}
	tx := begin(t, db)
	loaded, err := bulkCopy(ctx, tx, "dbo.T", columns, rows...)
	require.NoError(t, err)
	require.EqualValues(t, len(rows), loaded)
	require.NoError(t, tx.Commit())
	require.Equal(t, [][]any{{"é4999"}}, f.admin("SELECT B FROM dbo.T WHERE A = 4999"))

	for number, sw := range map[int32]switches{0: {BulkCopyOff: true}, 3961: {Hook: on(fabricsim.BulkRows, fabricsim.Action{Fail: 3961})}} {
		f.use(sw)
		tx = begin(t, db)
		_, err = bulkCopy(ctx, tx, "dbo.T", columns, rows...)
		if number == 0 {
			require.ErrorContains(t, err, "not a supported statement")
		} else {
			requireNumber(t, number, err)
		}
		require.Error(t, tx.Commit())
		require.EqualValues(t, len(rows), f.count("dbo.T"))
	}
}

func TestARestartKeepsTablesAndFiles(t *testing.T) {
	opts := fabricsim.Options{Dir: t.TempDir()}
	f := start(t, opts)
	f.admin("CREATE TABLE dbo.T (A int); INSERT INTO dbo.T VALUES (1)")
	f.create(f.files() + "/part")
	tx := begin(t, f.open())
	require.NoError(t, errorOf(tx.ExecContext(t.Context(), "DELETE FROM dbo.T")))
	require.NoError(t, f.Close())
	require.Error(t, tx.Commit())

	f = start(t, opts)
	require.EqualValues(t, 1, f.count("dbo.T"))
	files, err := f.Files()
	require.NoError(t, err)
	require.Equal(t, []string{f.WorkspaceID + "/" + f.files() + "/part"}, files)
}
