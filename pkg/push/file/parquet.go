package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hubweave/hubweave/pkg/duck"
	"github.com/hubweave/hubweave/pkg/push"
)

const parquetReader = "read_parquet(%s, hive_partitioning = false)"

func loadParquet(ctx context.Context, w *workspace, path string) (rows relation, err error) {
	if rows.path, err = filepath.Abs(path); err != nil {
		return rows, err
	}
	schema, err := w.Conn.QueryContext(ctx, fmt.Sprintf("SELECT column_name, column_type FROM (DESCRIBE FROM "+parquetReader+")", duck.Pattern(rows.path)))
	if err != nil {
		return rows, w.explain(ctx, err)
	}
	defer func() { err = errors.Join(err, schema.Close()) }()
	var aliases []string
	for schema.Next() {
		var name, kind string
		if err := schema.Scan(&name, &kind); err != nil {
			return rows, err
		}
		alias := fmt.Sprint("c", len(aliases))
		value, exact := spell(alias, kind)
		aliases, rows.values = append(aliases, alias), append(rows.values, value)
		rows.columns = append(rows.columns, push.Column{Name: strings.TrimSpace(name), Exact: exact})
	}
	rows.from = "(SELECT row_number() OVER () AS position, * FROM " + parquetReader + " AS file(" + strings.Join(aliases, ", ") + "))"
	return rows, schema.Err()
}

// spell returns SQL that writes a value of one of DuckDB's types as text, and whether that text is exact.
func spell(value, kind string) (text string, exact bool) {
	if kind, isList := strings.CutSuffix(kind, "[]"); isList {
		item, exact := spell(value+"_item", kind)
		return fmt.Sprintf("array_to_string(list_transform(%s, lambda %[1]s_item: %s), ';')", value, item), exact
	}
	switch family, _, _ := strings.Cut(kind, "("); family {
	case "VARCHAR", "ENUM", "JSON", "UUID":
		return value + "::VARCHAR", false
	case "BLOB": // text, from a writer that does not mark it as such
		return "decode(" + value + ")", false
	case "STRUCT", "MAP":
		return "to_json(" + value + ")::VARCHAR", false
	case "FLOAT", "DOUBLE": // NaN is how pandas leaves a number out
		return fmt.Sprintf("if(isnan(%s), NULL, plain(%[1]s::VARCHAR))", value), true
	case "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS":
		return "replace(" + value + "::VARCHAR, ' ', 'T')", true
	case "TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ_NS":
		return "replace(make_timestamp(epoch_us(" + value + "))::VARCHAR, ' ', 'T') || 'Z'", true
	}
	return value + "::VARCHAR", true
}
