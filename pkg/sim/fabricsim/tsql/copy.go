package tsql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

var textOnlyOptions = strings.Fields(`ERRORFILE ERRORFILE_CREDENTIAL MAXERRORS FIELDQUOTE FIELDTERMINATOR ROWTERMINATOR
	FIRSTROW DATEFORMAT ENCODING PARSER_VERSION MATCH_COLUMN_COUNT`)

func (r *request) copyInto(ctx context.Context, n *ast.CopyStatement) (int64, error) {
	names, err := copyOptions(n.Options)
	if err != nil {
		return 0, err
	}
	table, err := r.openTable(ctx, n.Into, shared)
	if err != nil {
		return 0, err
	}
	t := r.translator(ctx)
	positions := t.positions(table, names)
	if t.err != nil {
		return 0, t.err
	}
	var files []File
	for _, location := range n.From {
		url, ok := location.(*ast.StringLiteral)
		if !ok {
			return 0, syntaxError(102, "Incorrect syntax: a location of COPY INTO must be a string literal.")
		}
		found, err := r.locate(ctx, url.Value)
		if err != nil {
			return 0, err
		}
		files = append(files, found...)
	}
	groups, err := groupBySchema(files)
	if err != nil {
		return 0, err
	}
	var total int64
	for _, group := range groups {
		rows, err := t.insertQuery(table, positions, t.parquetQuery(group, table, positions))
		if err != nil {
			return 0, err
		}
		total += rows
	}
	return total, nil
}

// copyOptions checks the options for a load of Parquet, and returns the column list.
func copyOptions(options []*ast.CopyOption) (columns []string, err error) {
	fileType := "CSV"
	for _, option := range options {
		kind, value := strings.ToUpper(option.Kind), ""
		switch v := option.Value.(type) {
		case *ast.ListTypeCopyOption:
			for _, c := range v.Options {
				columns = append(columns, c.ColumnName.Value)
			}
			continue
		case *ast.SingleValueTypeCopyOption:
			if literal, ok := v.SingleValue.ValueExpression.(*ast.StringLiteral); ok {
				value = strings.ToUpper(literal.Value)
			}
		}
		switch {
		case kind == "FILE_TYPE" && value != "":
			fileType = value
		case kind == "COMPRESSION" && (value == "SNAPPY" || value == "GZIP"):
		case kind == "CREDENTIAL": // OneLake takes no secret, and no workspace identity is provisioned
			return nil, fail(13838, "The specified CREDENTIAL is not supported for this storage location.")
		case slices.Contains(textOnlyOptions, kind):
			return nil, fail(46501, "Option '%s' is not supported for specified format 'PARQUET'.", kind)
		default:
			return nil, near(option.Kind)
		}
	}
	if fileType != "PARQUET" {
		return nil, unsupported("FILE_TYPE " + fileType)
	}
	return columns, nil
}

// locate expands a location. Below the part that is spelled out, names that begin with _ or . are skipped.
func (r *request) locate(ctx context.Context, url string) ([]File, error) {
	base, pattern := url, ""
	if star := strings.Index(url, "*"); star >= 0 {
		slash := max(strings.LastIndex(url[:star], "/"), 0)
		base, pattern = url[:slash], url[slash:]
	}
	if r.engine.cfg.Resolve == nil {
		return nil, unsupported("COPY INTO without storage")
	}
	files, err := r.engine.cfg.Resolve(ctx, r.principal, base)
	if err != nil {
		return nil, err
	}
	wanted, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "(/|$)")
	if err != nil {
		return nil, near(url)
	}
	var found []File
	for _, f := range files {
		below := strings.TrimPrefix(f.URL, strings.TrimSuffix(base, "/"))
		if wanted.MatchString(below) && !strings.Contains(below, "/_") && !strings.Contains(below, "/.") {
			found = append(found, f)
		}
	}
	return found, nil
}

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

// parquetQuery reads those columns of a table from files. A column whose exact name they lack is NULL.
func (t *translator) parquetQuery(group *fileGroup, table *object, positions []int) query {
	row := make([]expr, len(positions))
	for i, position := range positions {
		c := table.Columns[position]
		row[i] = expr{sql: "NULL"}
		if at := slices.IndexFunc(group.fields, func(f field) bool { return f.name == c.Name }); at >= 0 {
			row[i] = t.readField(fmt.Sprintf("f.c%d", at+1), group.fields[at], c)
		}
	}
	paths := make([]string, len(group.paths))
	for i, path := range group.paths {
		paths[i] = quote(globEscaper.Replace(path))
	}
	list, columns := selectList(row)
	return query{fmt.Sprintf("SELECT %s FROM read_parquet([%s], hive_partitioning = false) f(%s)",
		list, strings.Join(paths, ", "), positionalNames(len(group.fields))), columns}
}

// readField converts a Parquet column to a table's column, cutting off surplus precision.
func (t *translator) readField(sql string, f field, c column) expr {
	to := c.Type
	switch {
	case f.kind == DateTime2 && to.Kind == DateTime2:
		// Going through the epoch spares a slow time zone conversion.
		return expr{sql: fmt.Sprintf("make_timestamp(%s)", floorMicros("epoch_us("+sql+")", to.Scale)), typ: to}
	case f.kind == Time && to.Kind == Time:
		return t.convert(t.readField("DATE '1970-01-01' + CAST("+sql+" AS TIME)", field{kind: DateTime2}, column{Type: timestamp(to.Scale)}), to, false)
	case f.kind == Decimal && to.Kind == Decimal:
		return typed(fmt.Sprintf("trunc(%s, %d)", sql, to.Scale), to)
	case f.kind == to.Kind, isInteger(f.kind) && isNumber(to.Kind), f.kind == Real && to.Kind == Float,
		f.kind == Date && to.Kind == DateTime2:
		return typed(sql, to)
	}
	t.refuse(fail(15813, "Column '%s' of type '%s' is not compatible with external data type '%s'.", c.Name, to.name(), sqlType{Type: Type{Kind: f.kind}}.name()))
	return expr{}
}
