package table

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/file"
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
