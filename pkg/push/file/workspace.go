package file

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/hubweave/hubweave/pkg/duck"
	"github.com/hubweave/hubweave/pkg/push"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// relation is a file's rows as DuckDB reads them.
type relation struct {
	path string
	// from is a FROM clause that has a column named position, with %s for the path.
	from    string
	columns []push.Column
	// values holds an expression of type VARCHAR for each of the columns.
	values []string
}

// workspace is an in-memory database and a private folder.
type workspace struct{ *duck.Scratch }

func newWorkspace(ctx context.Context, parent string) (w *workspace, err error) {
	if parent, err = filepath.Abs(parent); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "reading-")
	if err != nil {
		return nil, err
	}
	// More threads would hold rows back to keep their order.
	scratch, err := duck.NewScratch(ctx, dir, url.Values{"memory_limit": {"1GB"}, "threads": {"1"}})
	if err != nil {
		return nil, err
	}
	if err := registerPlain(scratch.Conn); err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	return &workspace{scratch}, nil
}

// stage has fill write the file that its relation reads. A failure to write shows when it returns.
func (w *workspace) stage(fill func(*bufio.Writer) (relation, error)) (relation, error) {
	file, err := os.Create(filepath.Join(w.Dir, "staged"))
	if err != nil {
		return relation{}, err
	}
	staged := bufio.NewWriter(file)
	rows, err := fill(staged)
	rows.path = file.Name()
	return rows, errors.Join(err, staged.Flush(), file.Close())
}

// export writes the rows to out, in the smallest row groups that DuckDB makes.
func (w *workspace) export(ctx context.Context, rows relation, out string) (push.Source, error) {
	part := table.Part{Path: out, Columns: []string{"position"}}
	values, sizes := []string{"position"}, []string{"0"}
	for i, value := range rows.values {
		part.Columns = append(part.Columns, fmt.Sprint("column ", i+1))
		values = append(values, fmt.Sprintf(`nullif(%s, '') AS "column %d"`, value, i+1))
		sizes = append(sizes, fmt.Sprintf(`strlen("column %d")`, i+1))
	}
	written := filepath.Join(w.Dir, "rows.parquet")
	result, err := w.Conn.ExecContext(ctx, fmt.Sprintf(`COPY (
		SELECT * REPLACE (if(list_sum([%s]) > %d, error('long row ' || position), position) AS position) FROM (SELECT %s FROM %s)
		) TO %s (FORMAT parquet, ROW_GROUP_SIZE 2048)`,
		strings.Join(sizes, ", "), maxRowBytes, strings.Join(values, ", "), fmt.Sprintf(rows.from, duck.Pattern(rows.path)), warehouse.Literal(written)))
	if err != nil {
		return push.Source{}, w.explain(ctx, err)
	}
	if part.Rows, err = result.RowsAffected(); err != nil {
		return push.Source{}, err
	}
	return push.Source{Part: part, Columns: rows.columns}, publish(written, out)
}

// publish makes a file private and durable, and moves it into place.
func publish(written, out string) error {
	file, err := os.OpenFile(written, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Chmod(0o600), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(written, out)
}

var longRow = regexp.MustCompile(`^Invalid Input Error: long row (\d+)`)

// explain replaces an error of DuckDB's that may quote the file.
func (w *workspace) explain(ctx context.Context, err error) error {
	failure, _ := errors.AsType[*duckdb.Error](err)
	switch long := longRow.FindStringSubmatch(err.Error()); {
	case ctx.Err() != nil:
		return ctx.Err()
	case long != nil:
		row, _ := strconv.Atoi(long[1]) // the pattern has checked it
		return tooLong(row)
	case failure != nil && failure.Type == duckdb.ErrorTypeOutOfMemory:
		return fault(0, "reading it takes more than 1 GB of memory", "leave out the columns that are not pushed, or split the file")
	case failure != nil && failure.Type == duckdb.ErrorTypeIO && strings.Contains(failure.Msg, w.Dir):
		return err // the spool's disk is at fault
	}
	return fault(0, "the file is damaged or cut short, or holds bytes that are not UTF-8 text", "export it again, without binary columns")
}

// readerColumns names a position and some columns, c0 onwards, for one of DuckDB's readers.
func readerColumns(n int, kind string) string {
	columns := []string{"position: 'BIGINT'"}
	for i := range n {
		columns = append(columns, fmt.Sprintf("c%d: '%s'", i, kind))
	}
	return "{" + strings.Join(columns, ", ") + "}"
}
