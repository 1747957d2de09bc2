// Package push writes the rows of a query or a file to HubSpot.
//
// Prepare reads the source, checks the mapping and converts every row, all
// before anything is written. Send writes the batches, and Conclude accounts
// for each row. They share a folder in the spool, so any of them can be repeated.
package push

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Source is a push's rows as Parquet: a BigInt that is the row's position, then a Text for each column.
type Source struct {
	Part    table.Part `json:"part"`
	Columns []Column   `json:"columns"`
}

// Column is a column of a source.
type Column struct {
	Name string `json:"name"`
	// Exact says that its values had a type, so a number has a point and no separators.
	Exact bool `json:"exact,omitzero"`
}

// FileReader copies a file into a Parquet file at out. Expected holds names that its header may have.
type FileReader func(ctx context.Context, file string, expected []string, out string) (Source, error)

// each visits the rows. NULL is empty text, and the slice is used again.
func (s Source) each(ctx context.Context, visit func(position int64, cells []string) error) error {
	cells := make([]string, len(s.Columns))
	return table.ReadRows(s.Part, func(row []any) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := range cells {
			cells[i], _ = row[i+1].(string)
		}
		position, _ := row[0].(int64)
		return visit(position, cells)
	})
}

// writePart writes a private Parquet file with a position and some columns of text.
func writePart(path string, columns int, fill func(*table.Writer) error) (part table.Part, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return part, err
	}
	defer func() { err = errors.Join(err, file.Sync(), file.Close()) }()
	t := table.Table{ID: table.ID{Name: "the source"}, Columns: []table.Column{{Name: "position", Type: table.BigInt}}}
	for i := range columns {
		t.Columns = append(t.Columns, table.Column{Name: fmt.Sprint("column ", i+1), Type: table.Text})
	}
	buffer := bufio.NewWriter(file)
	w := table.NewWriter(t, buffer)
	if err := fill(w); err != nil {
		return part, err
	}
	part, err = w.Close()
	part.Path = path
	return part, errors.Join(err, buffer.Flush())
}

// ReadQuery copies the result of a query into a Parquet file at out.
func ReadQuery(ctx context.Context, from *warehouse.Warehouse, query, out string) (s Source, err error) {
	var kinds []string
	// The file needs the columns, which come only once the query runs.
	rows := func(yield func([]any) bool) {
		err = from.QueryTyped(ctx, query, func(columns []*sql.ColumnType) error {
			for _, c := range columns {
				kind := c.DatabaseTypeName()
				s.Columns, kinds = append(s.Columns, Column{Name: c.Name(), Exact: !textual.MatchString(kind)}), append(kinds, kind)
			}
			return nil
		}, func(row []any) error {
			if !yield(row) {
				return context.Canceled
			}
			return nil
		})
	}
	next, stop := iter.Pull(rows)
	defer stop()
	row, more := next()
	part, failure := writePart(out, len(s.Columns), func(w *table.Writer) error {
		for position := int64(1); more && w.Err() == nil; position++ {
			w.Int(position)
			for i, value := range row {
				w.TextOrNull(strings.ToValidUTF8(spell(value, kinds[i]), "\uFFFD"))
			}
			w.EndRow()
			row, more = next()
		}
		return nil
	})
	s.Part = part
	return s, cmp.Or(failure, queryError(err))
}

var (
	faultySQL   = regexp.MustCompile(`(Binder|Parser|Catalog) Error|Invalid (object|column) name|Incorrect syntax`)
	faultyValue = regexp.MustCompile(`(?i)conver|overflow|truncat|out of range|invalid input|JSON|divide by zero`)
)

// queryError keeps a query that cannot work from being tried again, and the value that it failed on out of the message.
func queryError(err error) error {
	switch {
	case err == nil:
		return nil
	case faultySQL.MatchString(err.Error()):
		return &config.Error{Cause: "the query is not valid: " + err.Error(), Fix: "correct `from.query`"}
	case faultyValue.MatchString(err.Error()):
		cause, _, _ := strings.Cut(warehouse.BeforeQuotes(err.Error()), ":")
		return &config.Error{Cause: "the query fails on a value (" + cause + ")", Fix: "run it with `hubweave query` to see which"}
	}
	return err
}

var textual = regexp.MustCompile(`CHAR|TEXT|ENUM|JSON`)

// spell writes a value of a database's type as text.
func spell(value any, kind string) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		if kind == "DATE" {
			return v.Format(time.DateOnly)
		}
		return v.Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}
