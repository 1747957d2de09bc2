package tsql

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

// jsonValueLimit is the most UTF-16 code units that JSON_VALUE returns.
const jsonValueLimit = 4000

var jsonPathSyntax = regexp.MustCompile(`^\s*(?:(lax|strict)\s+)?(\$(?:\.[\pL_][\pL\d_]*|\."(?:[^"\\]|\\.)*"|\[\d+\])*)\s*$`)

// jsonPath checks a path, whose syntax is a subset of DuckDB's. No path stands for the whole document.
func (t *translator) jsonPath(node ast.ScalarExpression, sc *scope) (path string, strict bool) {
	if node == nil {
		return "'$'", false
	}
	m := jsonPathSyntax.FindStringSubmatch(t.constantText(node, sc))
	if m == nil {
		t.refuse(fail(13607, "JSON path is not properly formatted."))
		return "", false
	}
	return quote(m[2]), m[1] == "strict"
}

func (t *translator) jsonDocument(node ast.ScalarExpression, sc *scope) string {
	e := t.scalar(node, sc)
	if e.typ.Kind != VarChar && e.typ.Kind != 0 {
		t.refuse(fail(8116, "Argument data type %s is invalid for argument 1 of a JSON function.", e.typ.name()))
	}
	return t.convert(e, textType, false).sql
}

// jsonPart is the scalar, or with nested the object or array, at a path, as text.
func jsonPart(document, path string, strict, nested bool) string {
	sql := fmt.Sprintf("json_extract_string(json_value(%s, %s), '$')", document, path)
	if nested {
		sql = let(fmt.Sprintf("CAST(json_extract(%s, %s) AS VARCHAR)", document, path), "CASE WHEN v[1] IN ('{', '[') THEN v END")
	}
	if strict {
		return fmt.Sprintf("CASE WHEN NOT json_exists(%s, %s) THEN %s ELSE %s END",
			document, path, raise(13608, "'Property cannot be found on the specified JSON path.'"), sql)
	}
	return sql
}

// jsonFunction is JSON_VALUE, or with nested JSON_QUERY.
func (t *translator) jsonFunction(document, pathNode ast.ScalarExpression, nested bool, sc *scope) expr {
	path, strict := t.jsonPath(pathNode, sc)
	sql := jsonPart(t.jsonDocument(document, sc), path, strict, nested)
	if nested {
		return expr{sql: sql, typ: nvarchar(Max)}
	}
	tooLong := "NULL"
	if strict {
		tooLong = raise(13625, "'String value in the specified JSON path would be truncated.'")
	}
	body := fmt.Sprintf("CASE WHEN strlen(v) > %d AND %s > %[1]d THEN %[3]s ELSE v END", jsonValueLimit, utf16Units("v"), tooLong)
	return expr{sql: let(sql, body), typ: nvarchar(jsonValueLimit)}
}

func utf16Units(sql string) string {
	return `length(regexp_replace(` + sql + `, '[\x{10000}-\x{10FFFF}]', '..', 'g'))`
}

const jsonTypeCode = `CASE type WHEN 'NULL' THEN 0 WHEN 'VARCHAR' THEN 1 WHEN 'BOOLEAN' THEN 3 WHEN 'ARRAY' THEN 4 WHEN 'OBJECT' THEN 5 ELSE 2 END`

func (t *translator) openJSON(n *ast.OpenJsonTableReference, sc *scope) query {
	path, strict := t.jsonPath(n.RowPattern, sc)
	document := jsonPart(t.jsonDocument(n.Variable, sc), path, strict, true)
	if len(n.SchemaDeclarationItems) == 0 {
		key := nvarchar(jsonValueLimit)
		key.Collation = CaseSensitive
		return query{
			"SELECT key AS c1, json_extract_string(value, '$') AS c2, " + jsonTypeCode + " AS c3 FROM json_each(" + document + ")",
			[]column{{Name: "key", Type: key}, {Name: "value", Type: nvarchar(Max)}, {Name: "type", Type: intType}},
		}
	}
	row := make([]expr, len(n.SchemaDeclarationItems))
	for i, item := range n.SchemaDeclarationItems {
		d := item.ColumnDefinition
		path, strict := quote(`$."`+strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(d.ColumnIdentifier.Value)+`"`), false
		if item.Mapping != nil {
			path, strict = t.jsonPath(item.Mapping, sc)
		}
		value := expr{sql: jsonPart("element", path, strict, item.AsJson), typ: nvarchar(Max)}
		row[i] = t.fit(value, t.collated(t.dataType(d.DataType, 1), d.Collation), false)
		row[i].name = d.ColumnIdentifier.Value
	}
	list, columns := selectList(row)
	// An array gives a row for each element, and an object one row.
	elements := let(document, "CASE v[1] WHEN '[' THEN json_extract(v, '$[*]') WHEN '{' THEN [CAST(v AS JSON)] END")
	return query{fmt.Sprintf("SELECT %s FROM (SELECT unnest(%s) AS element)", list, elements), columns}
}
