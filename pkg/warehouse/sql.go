package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/table"
)

// Querier is a connection or a transaction.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// arguments collects a statement's arguments as its text is written.
type arguments struct {
	dialect Dialect
	values  []any
}

// add returns the placeholder for v.
func (a *arguments) add(v any) string {
	a.values = append(a.values, v)
	return a.dialect.Parameter(len(a.values))
}

func (s session) arguments() *arguments { return &arguments{dialect: s.Dialect} }

// EachRow runs a query and calls visit on every row.
func EachRow(ctx context.Context, q Querier, query string, args []any, visit func(*sql.Rows) error) (err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// selectRow evaluates expressions of one type that give a single row.
func selectRow[T any](ctx context.Context, q Querier, expressions []string, from string) ([]T, error) {
	values := make([]T, len(expressions))
	err := EachRow(ctx, q, "SELECT "+strings.Join(expressions, ", ")+from, nil, func(rows *sql.Rows) error {
		return rows.Scan(pointers(values)...)
	})
	return values, err
}

func pointers[T any](values []T) []any {
	to := make([]any, len(values))
	for i := range values {
		to[i] = &values[i]
	}
	return to
}

// identities returns each table's identity, which is not Valid if it is absent.
func (s session) identities(ctx context.Context, q Querier, ids ...table.ID) ([]sql.NullString, error) {
	expressions := make([]string, len(ids))
	for i, id := range ids {
		expressions[i] = s.Identity(id)
	}
	return selectRow[sql.NullString](ctx, q, expressions, "")
}

// counts returns a table's rows, then the values that are not NULL in each column.
func (s session) counts(ctx context.Context, id table.ID, columns []string) ([]int64, error) {
	expressions := []string{s.Count("*")}
	for _, name := range columns {
		expressions = append(expressions, s.Count(s.Quote(name)))
	}
	const perStatement = 256 // a scan holds a buffer for each column
	var counts []int64
	for chunk := range slices.Chunk(expressions, perStatement) {
		some, err := selectRow[int64](ctx, s.conn, chunk, " FROM "+Qualified(s, id))
		if err != nil {
			return nil, err
		}
		counts = append(counts, some...)
	}
	return counts, nil
}

func (s session) definitions(columns []table.Column) []string {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		definitions[i] = s.Quote(c.Name) + " " + s.ColumnType(c)
	}
	return definitions
}

func (s session) create(ctx context.Context, id table.ID, columns []table.Column) error {
	return s.createIn(ctx, s.conn, id, columns)
}

func (s session) createIn(ctx context.Context, q Querier, id table.ID, columns []table.Column) error {
	_, err := q.ExecContext(ctx, s.CreateTable(id, strings.Join(s.definitions(columns), ", ")))
	return err
}

func (s session) drop(ctx context.Context, q Querier, id table.ID) error {
	_, err := q.ExecContext(ctx, "DROP TABLE IF EXISTS "+Qualified(s, id))
	return err
}

// Literal writes text as a string in either dialect.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// ColumnList writes names as a list of identifiers.
func ColumnList(d Dialect, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = d.Quote(name)
	}
	return strings.Join(quoted, ", ")
}
