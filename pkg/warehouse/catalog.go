package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/hubweave/hubweave/pkg/table"
)

// ColumnNames lists the columns that a table has now.
func (w *Warehouse) ColumnNames(ctx context.Context, id table.ID) (names []string, err error) {
	err = w.do(ctx, Read, func(s session) (err error) {
		names, err = s.columnNames(ctx, id)
		return err
	})
	return names, err
}

func (s session) columnNames(ctx context.Context, id table.ID) ([]string, error) {
	rows, err := s.conn.QueryContext(ctx, "SELECT * FROM "+Qualified(s, id)+" WHERE 1 = 0")
	if err != nil {
		return nil, err
	}
	names, err := rows.Columns()
	return names, errors.Join(err, rows.Err(), rows.Close())
}

// foundTable is a table or view as the catalog describes it.
type foundTable struct {
	view    bool
	columns []foundColumn
}

type foundColumn struct {
	name, kind string
	required   bool
	// length is -1 for varchar(max), and 0 where text has no declared size.
	length, digits, places, secondPlaces int64
}

// foundTables includes the schemas whose names differ only in case, which may or may not be the same one.
func (s session) foundTables(ctx context.Context, schema string) (map[table.ID]foundTable, error) {
	args, found := s.arguments(), map[table.ID]foundTable{}
	query := "SELECT c.TABLE_SCHEMA, c.TABLE_NAME, t.TABLE_TYPE, c.COLUMN_NAME, c.DATA_TYPE, c.IS_NULLABLE, " +
		"c.CHARACTER_MAXIMUM_LENGTH, c.NUMERIC_PRECISION, c.NUMERIC_SCALE, c.DATETIME_PRECISION FROM INFORMATION_SCHEMA.COLUMNS c " +
		"JOIN INFORMATION_SCHEMA.TABLES t ON t.TABLE_CATALOG = c.TABLE_CATALOG AND t.TABLE_SCHEMA = c.TABLE_SCHEMA AND t.TABLE_NAME = c.TABLE_NAME " +
		"WHERE LOWER(c.TABLE_SCHEMA) = " + args.add(strings.ToLower(schema)) + " ORDER BY c.ORDINAL_POSITION"
	return found, EachRow(ctx, s.conn, query, args.values, func(rows *sql.Rows) error {
		var id table.ID
		var f foundColumn
		var tableType, nullable string
		err := rows.Scan(&id.Schema, &id.Name, &tableType, &f.name, &f.kind, &nullable, orZero{&f.length}, orZero{&f.digits}, orZero{&f.places}, orZero{&f.secondPlaces})
		f.required = nullable == "NO"
		found[id] = foundTable{view: tableType == "VIEW", columns: append(found[id].columns, f)}
		return err
	})
}

// typeName writes the type as ColumnType would. DuckDB's catalog has done so already.
func (f foundColumn) typeName() string {
	switch {
	case f.length < 0:
		return f.kind + "(max)"
	case f.length > 0:
		return fmt.Sprintf("%s(%d)", f.kind, f.length)
	case f.kind == "decimal", f.kind == "numeric":
		return fmt.Sprintf("decimal(%d,%d)", f.digits, f.places)
	case f.kind == "datetime2":
		return fmt.Sprintf("datetime2(%d)", f.secondPlaces)
	}
	return f.kind
}

// holds reports whether the column takes every value of ours unchanged.
func (f foundColumn) holds(d Dialect, ours table.Column, isKey bool) bool {
	const bigIntDigits = 19
	is := func(c table.Column) bool { return strings.EqualFold(f.typeName(), d.ColumnType(c)) }
	switch {
	case is(ours):
		return true
	case ours.Type == table.Text:
		return is(table.Column{Type: table.Text}) || f.kind == "varchar" && ours.Size > 0 && f.length >= int64(ours.Size)
	case ours.Type == table.Date:
		return is(table.Column{Type: table.Timestamp})
	case ours.Type == table.BigInt && !isKey: // a key is read back as an integer
		return strings.HasPrefix(strings.ToLower(f.typeName()), "decimal") && f.digits-f.places >= bigIntDigits
	}
	return false
}
