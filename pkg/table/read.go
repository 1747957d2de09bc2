package table

import (
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// ReadInts returns the values of a local part's first column, a BigInt, without its NULLs.
func ReadInts(part Part) (values []int64, err error) {
	reader, err := file.OpenParquetFile(part.Path, false)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()

	values = make([]int64, part.Rows)
	levels := make([]int16, part.Rows)
	filled := 0
	for i := range reader.NumRowGroups() {
		group := reader.RowGroup(i)
		column, err := group.Column(0)
		if err != nil {
			return nil, err
		}
		ints, ok := column.(*file.Int64ColumnChunkReader)
		if !ok {
			return nil, fmt.Errorf("the first column of %s does not hold integers", part.Path)
		}
		_, n, err := ints.ReadBatch(group.NumRows(), values[filled:], levels, nil)
		if err != nil {
			return nil, err
		}
		filled += n
	}
	if int64(filled) != part.Filled[0] {
		return nil, fmt.Errorf("%s has %d values where %d were written", part.Path, filled, part.Filled[0])
	}
	return values[:filled], nil
}

// Number is a Decimal as text.
type Number string

// Value implements driver.Valuer.
func (n Number) Value() (driver.Value, error) { return string(n), nil }

// ReadRows calls visit on each row of a local part, holding one row group at a
// time. A value is nil, an int64, a bool, a time.Time in UTC, a Number or a string. The
// slice is used again for the next row.
func ReadRows(part Part, visit func(row []any) error) (err error) {
	reader, err := file.OpenParquetFile(part.Path, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	if reader.NumRows() != part.Rows || reader.MetaData().Schema.NumColumns() != len(part.Columns) {
		return fmt.Errorf("%s does not have the %d rows and %d columns that were written", part.Path, part.Rows, len(part.Columns))
	}

	row, columns := make([]any, len(part.Columns)), make([][]any, len(part.Columns))
	for g := range reader.NumRowGroups() {
		group := reader.RowGroup(g)
		for i := range columns {
			if columns[i], err = readColumn(group, i); err != nil {
				return fmt.Errorf("read %s of %s: %w", part.Columns[i], part.Path, err)
			}
		}
		for r := range group.NumRows() {
			for i, column := range columns {
				row[i] = column[r]
			}
			if err := visit(row); err != nil {
				return err
			}
		}
	}
	return nil
}

func readColumn(group *file.RowGroupReader, i int) ([]any, error) {
	column, err := group.Column(i)
	if err != nil {
		return nil, err
	}
	rows := group.NumRows()
	switch column := column.(type) {
	case *file.BooleanColumnChunkReader:
		return readValues(rows, column.ReadBatch, func(v bool) any { return v })
	case *file.ByteArrayColumnChunkReader:
		return readValues(rows, column.ReadBatch, func(v parquet.ByteArray) any { return string(v) })
	case *file.Int32ColumnChunkReader:
		return readValues(rows, column.ReadBatch, func(day int32) any { return time.Unix(int64(day)*secondsPerDay, 0).UTC() })
	case *file.FixedLenByteArrayColumnChunkReader:
		return readValues(rows, column.ReadBatch, func(v parquet.FixedLenByteArray) any {
			units := decimal128.New(int64(binary.BigEndian.Uint64(v)), binary.BigEndian.Uint64(v[8:]))
			return Number(new(big.Rat).SetFrac(units.BigInt(), big.NewInt(1e10)).FloatString(Places))
		})
	case *file.Int64ColumnChunkReader:
		if _, ok := column.Descriptor().LogicalType().(schema.TimestampLogicalType); ok {
			return readValues(rows, column.ReadBatch, func(v int64) any { return time.UnixMicro(v).UTC() })
		}
		return readValues(rows, column.ReadBatch, func(v int64) any { return v })
	}
	return nil, fmt.Errorf("unexpected type %s", column.Type())
}

// readValues spreads a column's values, which Parquet stores without the NULLs, over its rows.
func readValues[T any](rows int64, read func(int64, []T, []int16, []int16) (int64, int, error), convert func(T) any) ([]any, error) {
	stored, levels := make([]T, rows), make([]int16, rows)
	n, _, err := read(rows, stored, levels, nil)
	if err != nil {
		return nil, err
	}
	if n != rows {
		return nil, fmt.Errorf("found %d of %d values", n, rows)
	}
	values := make([]any, rows)
	for i, level := range levels {
		if level > 0 {
			values[i], stored = convert(stored[0]), stored[1:]
		}
	}
	return values, nil
}
