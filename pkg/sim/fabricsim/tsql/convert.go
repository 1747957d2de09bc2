package tsql

import (
	"fmt"
	"math"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

// typed pins DuckDB's result to the type that T-SQL gives it.
func typed(sql string, typ sqlType) expr {
	return expr{sql: fmt.Sprintf("CAST(%s AS %s)", sql, typ.storage()), typ: typ}
}

// let evaluates value once, for a body that knows it as v.
func let(value, body string) string {
	return fmt.Sprintf("list_transform([%s], lambda v: %s)[1]", value, body)
}

// convert changes a value's type without cutting strings short. With try, a value that does not convert becomes NULL.
func (t *translator) convert(e expr, to sqlType, try bool) expr {
	from, sql := e.typ.Kind, e.sql
	numeric := func(k Kind) bool { return isNumber(k) || k == Bit }
	switch {
	case from == 0:
		return typed("NULL", to)
	case from == to.Kind && from != Decimal && e.typ.Scale <= to.Scale, e.typ.Type == to.Type:
		return expr{sql: sql, typ: to}
	case to.Kind == VarChar:
		return expr{sql: asText(e), typ: to}
	case from == VarChar && to.Kind == VarBinary:
		sql = "encode(" + sql + ")"
	case from == VarChar && isInteger(to.Kind):
		sql = integerText(e, to, try)
	case from == VarChar:
	case isInteger(to.Kind) && isNumber(from) && !isInteger(from):
		sql = "trunc(" + sql + ")"
	case numeric(from) && numeric(to.Kind):
	case isTemporal(from) && (from == to.Kind || from == DateTime2 && isTemporal(to.Kind) || from == Date && to.Kind == DateTime2):
	default:
		t.refuse(fail(206, "Operand type clash: %s is incompatible with %s", e.typ.name(), to.name()))
	}
	cast := "CAST"
	if try {
		cast = "TRY_CAST"
	}
	if to.Kind == UniqueIdentifier {
		return expr{sql: fmt.Sprintf("upper(CAST(%s(%s AS UUID) AS VARCHAR))", cast, sql), typ: to}
	}
	return expr{sql: roundTime(fmt.Sprintf("%s(%s AS %s)", cast, sql, to.storage()), to), typ: to}
}

// integerText lets through only what T-SQL reads as an integer: DuckDB would also take 1.5 and 1e3.
func integerText(e expr, to sqlType, try bool) string {
	otherwise := "NULL"
	if !try {
		otherwise = raise(245, fmt.Sprintf("'Conversion failed when converting the %s value ''' || left(v, 100) || ''' to data type %s.'", e.typ.name(), to.name()))
	}
	return let(e.sql, `CASE WHEN v IS NULL OR regexp_full_match(v, ' *[+-]?\d+ *') THEN v WHEN trim(v) = '' THEN '0' ELSE `+otherwise+" END")
}

func microsPerUnit(scale int) int { return int(math.Pow10(max(6-scale, 0))) }

// floorMicros cuts a count of microseconds down to a precision.
func floorMicros(sql string, scale int) string {
	if scale >= 6 {
		return sql
	}
	return fmt.Sprintf("(%s - ((%[1]s) %% %d + %[2]d) %% %[2]d)", sql, microsPerUnit(scale))
}

// roundTime rounds a time or timestamp to its type's precision, and leaves other values alone.
func roundTime(sql string, typ sqlType) string {
	if typ.Kind != Time && typ.Kind != DateTime2 || typ.Scale >= 6 {
		return sql
	}
	micros := floorMicros(fmt.Sprintf("epoch_us(%s) + %d", sql, microsPerUnit(typ.Scale)/2), typ.Scale)
	return typed("make_timestamp("+micros+")", typ).sql
}

func asText(e expr) string {
	switch e.typ.Kind {
	case Bit:
		return "CAST(CAST(" + e.sql + " AS INTEGER) AS VARCHAR)"
	case VarBinary:
		return "decode(" + e.sql + ")"
	case DateTime2:
		return formatTime(e, "%Y-%m-%d %H:%M:%S", e.typ.Scale)
	}
	return "CAST(" + e.sql + " AS VARCHAR)"
}

// formatTime formats a date or timestamp, followed by so many decimals of a second.
func formatTime(e expr, layout string, decimals int) string {
	if decimals == 0 {
		return fmt.Sprintf("strftime(%s, '%s')", e.sql, layout)
	}
	return fmt.Sprintf("left(strftime(%s, '%s.%%f00'), %d)", e.sql, layout, decimals-8)
}

// dateStyles are the styles of CONVERT.
var dateStyles = map[string]string{
	"23": "%Y-%m-%d", "101": "%m/%d/%Y", "103": "%d/%m/%Y", "104": "%d.%m.%Y", "108": "%H:%M:%S", "111": "%Y/%m/%d", "112": "%Y%m%d",
	"20": "%Y-%m-%d %H:%M:%S", "120": "%Y-%m-%d %H:%M:%S", "121": "%Y-%m-%d %H:%M:%S.", "126": "%Y-%m-%dT%H:%M:%S.", "127": "%Y-%m-%dT%H:%M:%S.",
}

// cast is CAST, CONVERT and their TRY_ forms.
func (t *translator) cast(value ast.ScalarExpression, dataType ast.DataTypeReference, style ast.ScalarExpression, try bool, sc *scope) expr {
	e, to := t.scalar(value, sc), t.dataType(dataType, 30)
	if style != nil {
		e = t.styled(e, to, t.constantText(style, sc), try)
	}
	if to.Kind == VarChar {
		to.Collation = e.typ.Collation
	}
	return t.fit(e, to, try)
}

// fit converts a value and cuts it to the length of its new type.
func (t *translator) fit(e expr, to sqlType, try bool) expr {
	out := t.convert(e, to, try)
	switch {
	case to.Length <= 0:
	case to.Kind == VarBinary:
		out.sql = fmt.Sprintf("(%s)[1:%d]", out.sql, to.Length)
	case strings.HasPrefix(to.Alias, "n"):
		out.sql = fmt.Sprintf("left(%s, %d)", out.sql, to.Length)
	default: // the length is in bytes, and half a character is dropped
		out.sql = to.pad(fmt.Sprintf("decode(encode(%s)[1:%d], 'ignore')", out.sql, to.Length))
	}
	return out
}

func (t *translator) styled(e expr, to sqlType, style string, try bool) expr {
	layout, fraction := strings.CutSuffix(dateStyles[style], ".")
	switch from := e.typ.Kind; {
	case from == VarBinary && to.Kind == VarChar && style == "2":
		return expr{sql: "hex(" + e.sql + ")", typ: textType}
	case layout != "" && (from == Date || from == DateTime2) && to.Kind == VarChar:
		if !fraction {
			e.typ.Scale = 0
		}
		return expr{sql: formatTime(e, layout, e.typ.Scale), typ: textType}
	case layout != "" && from == VarChar && isTemporal(to.Kind):
		if strings.HasPrefix(layout, "%Y-") { // ISO forms need no help
			return e
		}
		return t.convert(expr{sql: fmt.Sprintf("coalesce(CAST(try_strptime(%s, '%s') AS VARCHAR), %[1]s)", e.sql, layout), typ: textType}, to, try)
	}
	t.refuse(unsupported("CONVERT style " + style + " between these types"))
	return e
}

// collated applies a COLLATE clause, if there is one.
func (t *translator) collated(typ sqlType, collation *ast.Identifier) sqlType {
	switch {
	case collation == nil:
	case typ.Kind != VarChar:
		t.refuse(fail(447, "Expression type %s is invalid for COLLATE clause.", typ.name()))
	case strings.EqualFold(collation.Value, CaseSensitive):
		typ.Collation = CaseSensitive
	case strings.EqualFold(collation.Value, CaseInsensitive):
		typ.Collation = CaseInsensitive
	case strings.EqualFold(collation.Value, "DATABASE_DEFAULT"):
		typ.Collation = t.engine.cfg.Collation
	default:
		t.refuse(fail(448, "Invalid collation '%s'.", collation.Value))
	}
	return typ
}

func (t *translator) ignoresCase(typ sqlType) bool {
	return typ.Collation == CaseInsensitive || typ.Collation == "" && t.engine.cfg.Collation == CaseInsensitive
}

// collate marks a string so that DuckDB compares, groups and sorts it by its collation.
func (t *translator) collate(e expr) expr {
	switch {
	case e.typ.Kind != VarChar:
	case t.ignoresCase(e.typ):
		e.sql = "((" + e.sql + ") COLLATE NOCASE)"
	case e.typ.Collation != "":
		e.sql = exact(e.sql)
	}
	return e
}

// exact marks a string so that DuckDB compares its bytes.
func exact(sql string) string { return "((" + sql + `) COLLATE "C")` }
