package tsql

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// field is a column of a Parquet file.
type field struct {
	name    string
	kind    Kind
	logical string // tells apart the variants of a kind
}

// fileGroup is files with the same columns, which DuckDB can read in one scan.
type fileGroup struct {
	fields []field
	paths  []string
}

func groupBySchema(files []File) ([]*fileGroup, error) {
	var groups []*fileGroup
	for _, f := range files {
		fields, err := inspect(f.Path)
		if err != nil {
			return nil, fail(15813, "Error handling external file '%s': %v.", f.URL, err)
		}
		i := slices.IndexFunc(groups, func(g *fileGroup) bool { return slices.Equal(g.fields, fields) })
		if i < 0 {
			i, groups = len(groups), append(groups, &fileGroup{fields: fields})
		}
		groups[i].paths = append(groups[i].paths, f.Path)
	}
	return groups, nil
}

// inspect returns a file's columns, or why Fabric would not read it.
func inspect(path string) (fields []field, err error) {
	reader, err := file.OpenParquetFile(path, false)
	if err != nil {
		return nil, errors.New("it cannot be opened as a Parquet file")
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	meta := reader.MetaData()
	if meta.Schema.HasRepeatedFields() || meta.Schema.NumColumns() != meta.Schema.Root().NumFields() {
		return nil, errors.New("nested columns are not supported")
	}
	for i := range meta.Schema.NumColumns() {
		c := meta.Schema.Column(i)
		kind, err := kindOf(c)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field{c.Name(), kind, c.LogicalType().String()})
	}
	return fields, checkCodecs(meta)
}

func checkCodecs(meta *metadata.FileMetaData) error {
	for i := range meta.NumRowGroups() {
		group := meta.RowGroup(i)
		for j := range group.NumColumns() {
			chunk, err := group.ColumnChunk(j)
			if err != nil {
				return err
			}
			if codec := chunk.Compression(); codec != compress.Codecs.Uncompressed && codec != compress.Codecs.Snappy && codec != compress.Codecs.Gzip {
				return fmt.Errorf("compression %s is not supported", codec)
			}
		}
	}
	return nil
}

var physicalKinds = map[parquet.Type]Kind{
	parquet.Types.Boolean: Bit, parquet.Types.Int32: Int, parquet.Types.Int64: BigInt, parquet.Types.Int96: DateTime2,
	parquet.Types.Float: Real, parquet.Types.Double: Float, parquet.Types.ByteArray: VarBinary, parquet.Types.FixedLenByteArray: VarBinary,
}

func kindOf(c *schema.Column) (Kind, error) {
	if timed, ok := c.LogicalType().(schema.TemporalLogicalType); ok && timed.TimeUnit() == schema.TimeUnitNanos {
		return 0, fmt.Errorf("column '%s' is in nanoseconds, which are not supported", c.Name())
	}
	switch c.LogicalType().(type) {
	case schema.StringLogicalType, schema.JSONLogicalType:
		return VarChar, nil
	case schema.DecimalLogicalType:
		return Decimal, nil
	case schema.DateLogicalType:
		return Date, nil
	case schema.TimeLogicalType:
		return Time, nil
	case schema.TimestampLogicalType:
		return DateTime2, nil
	}
	return physicalKinds[c.PhysicalType()], nil
}
