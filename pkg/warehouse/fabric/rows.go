package fabric

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

const (
	// insertLimit is the size of table from which INSERT is too slow, and leaves too many small files.
	insertLimit = 100_000
	// The bounds of one INSERT. Fabric takes 1,000 rows and under 2,100 parameters.
	insertRows, insertParameters, insertBytes = 1000, 2000, 4 << 20
	// longText is well short of 1 MB, even in UTF-16. Fabric does not document that longer values survive bulk copy.
	longText = 250_000
)

var errAltered = errors.New("text did not arrive as it was sent")

// bulkCopy streams the rows over the SQL connection.
func (e *Engine) bulkCopy(ctx context.Context, conn *sql.Conn, s warehouse.Staging, parts []table.Part) error {
	text, err := measure(ctx, parts)
	if err != nil {
		return err
	}
	err = e.sendRows(ctx, conn, s, text, func(*sql.Tx) error {
		// Raw keeps a cancelled transaction's rollback out of the middle of the stream.
		return conn.Raw(func(raw any) error {
			bulk := raw.(*mssql.Conn).CreateBulkContext(ctx, warehouse.Qualified(e, s.Table), parts[0].Columns)
			err := eachRow(ctx, parts, bulk.AddRow)
			_, ending := bulk.Done() // also after an error, or the server would wait for more
			return errors.Join(ending, err)
		})
	})
	var fault *warehouse.Fault
	if errors.As(err, &fault) && fault.Undone && (errors.Is(err, errUnknown) || errors.Is(err, errNoStorage) || errors.Is(err, errAltered)) {
		return closedPath{err, slices.ContainsFunc(text, func(c textColumn) bool { return c.long })}
	}
	return err
}

// insert sends the rows as parameters of INSERT statements.
func (e *Engine) insert(ctx context.Context, conn *sql.Conn, s warehouse.Staging, parts []table.Part) error {
	text, err := measure(ctx, parts)
	if err != nil {
		return err
	}
	start := fmt.Sprintf("INSERT INTO %s (%s) VALUES ", warehouse.Qualified(e, s.Table), warehouse.ColumnList(e, parts[0].Columns))
	return e.sendRows(ctx, conn, s, text, func(tx *sql.Tx) error {
		var b batch
		flush := func() error {
			_, err := tx.ExecContext(ctx, start+strings.Join(b.rows, ", "), b.args...)
			b = batch{}
			return err
		}
		err := eachRow(ctx, parts, func(row []any) error {
			if len(b.rows) == insertRows || len(b.args)+len(row) > insertParameters || b.bytes >= insertBytes {
				if err := flush(); err != nil {
					return err
				}
			}
			b.add(row)
			return nil
		})
		if err != nil {
			return err
		}
		return flush()
	})
}

// batch is the rows of one INSERT.
type batch struct {
	rows  []string
	args  []any
	bytes int
}

func (b *batch) add(row []any) {
	values := make([]string, len(row))
	for i, value := range row {
		if values[i] = "NULL"; value != nil {
			b.args = append(b.args, value)
			values[i] = dialect{}.Parameter(len(b.args))
		}
		if text, ok := value.(string); ok {
			b.bytes += len(text)
		}
	}
	b.rows = append(b.rows, "("+strings.Join(values, ", ")+")")
}

func eachRow(ctx context.Context, parts []table.Part, visit func([]any) error) error {
	for _, part := range parts {
		err := table.ReadRows(part, func(row []any) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return visit(row)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sendRows runs send in a transaction, so that all of the rows land or none.
func (e *Engine) sendRows(ctx context.Context, conn *sql.Conn, s warehouse.Staging, text []textColumn, send func(*sql.Tx) error) error {
	tx, err := conn.BeginTx(ctx, nil)
	if err == nil {
		defer func() { _ = tx.Rollback() }() // fails only when the transaction is over already
		if err = e.sendWhole(ctx, tx, s, text, send); err == nil {
			return e.explainLoad(tx.Commit())
		}
	}
	err = e.explainLoad(err)
	var fault *warehouse.Fault
	if errors.As(err, &fault) {
		fault.Undone = true // no commit was asked for
	}
	return err
}

// sendWhole checks that the table grows by as many bytes of text as were sent.
// That takes a scan, so after a table's first rows it is done only for columns with long values.
func (e *Engine) sendWhole(ctx context.Context, tx *sql.Tx, s warehouse.Staging, text []textColumn, send func(*sql.Tx) error) (err error) {
	text = slices.DeleteFunc(slices.Clone(text), func(c textColumn) bool { return c.bytes == 0 || s.Rows > 0 && !c.long })
	before := make([]int64, len(text))
	if s.Rows > 0 {
		if before, err = e.textBytes(ctx, tx, s.Table, text); err != nil {
			return err
		}
	}
	if err := send(tx); err != nil {
		return err
	}
	after, err := e.textBytes(ctx, tx, s.Table, text)
	if err != nil {
		return err
	}
	for i, c := range text {
		if arrived := after[i] - before[i]; arrived != c.bytes {
			return refuse(errAltered, "Fabric stored %d bytes of %s where %d were sent, so the rows were taken back; "+
				"COPY INTO loads values of up to 16 MB", arrived, c.name, c.bytes)
		}
	}
	return nil
}

// textColumn says how much text a load has for one column.
type textColumn struct {
	name  string
	bytes int64
	long  bool
}

func measure(ctx context.Context, parts []table.Part) ([]textColumn, error) {
	columns := make([]textColumn, len(parts[0].Columns))
	for i, name := range parts[0].Columns {
		columns[i].name = name
	}
	return columns, eachRow(ctx, parts, func(row []any) error {
		for i, value := range row {
			if text, ok := value.(string); ok {
				columns[i].bytes += int64(len(text))
				columns[i].long = columns[i].long || len(text) > longText
			}
		}
		return nil
	})
}

// textBytes returns how many bytes of UTF-8 a table holds in each of the columns.
func (d dialect) textBytes(ctx context.Context, tx *sql.Tx, id table.ID, columns []textColumn) ([]int64, error) {
	const perStatement = 256 // a scan holds a buffer for each column
	sums := make([]int64, len(columns))
	for first := 0; first < len(columns); first += perStatement {
		var expressions []string
		var into []any
		for i := first; i < min(first+perStatement, len(columns)); i++ {
			expressions = append(expressions, "COALESCE(SUM(CAST(DATALENGTH("+d.Quote(columns[i].name)+") AS bigint)), 0)")
			into = append(into, &sums[i])
		}
		query := "SELECT " + strings.Join(expressions, ", ") + " FROM " + warehouse.Qualified(d, id)
		if err := tx.QueryRowContext(ctx, query).Scan(into...); err != nil {
			return nil, err
		}
	}
	return sums, nil
}
