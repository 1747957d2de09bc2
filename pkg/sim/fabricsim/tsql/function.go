package tsql

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

// builtinFunction is a function that is one DuckDB expression of its arguments $1, $2 and so on.
type builtinFunction struct {
	// args has a letter for each argument: s string, i integer, f float, d date or timestamp, n any number.
	args   string
	result sqlType // like the first argument if zero
	sql    string
}

// builtins are keyed by name and number of arguments.
var builtins = map[string]builtinFunction{
	"LEN/1":           {"s", intType, "length(rtrim($1, ' '))"},
	"UPPER/1":         {"s", sqlType{}, "upper($1)"},
	"LOWER/1":         {"s", sqlType{}, "lower($1)"},
	"LTRIM/1":         {"s", sqlType{}, "ltrim($1, ' ')"},
	"RTRIM/1":         {"s", sqlType{}, "rtrim($1, ' ')"},
	"TRIM/1":          {"s", sqlType{}, "trim($1, ' ')"},
	"REVERSE/1":       {"s", sqlType{}, "reverse($1)"},
	"LEFT/2":          {"si", sqlType{}, "left($1, " + validLength("$2") + ")"},
	"RIGHT/2":         {"si", sqlType{}, "right($1, " + validLength("$2") + ")"},
	"SUBSTRING/3":     {"sii", sqlType{}, "substring($1, greatest($2, 1), greatest(" + validLength("$3") + " + least($2, 1) - 1, 0))"},
	"CHARINDEX/2":     {"ss", intType, "CASE WHEN $1 = '' THEN 0 ELSE strpos($2, $1) END"},
	"CHARINDEX/3":     {"ssi", intType, "CASE strpos($2[greatest($3, 1):], $1) WHEN 0 THEN 0 ELSE strpos($2[greatest($3, 1):], $1) + greatest($3, 1) - 1 END"},
	"CHAR/1":          {"i", varchar(4), "chr(CAST($1 AS INTEGER))"},
	"NCHAR/1":         {"i", nvarchar(2), "chr(CAST($1 AS INTEGER))"},
	"UNICODE/1":       {"s", intType, "nullif(unicode($1), -1)"},
	"QUOTENAME/1":     {"s", nvarchar(258), "'[' || replace($1, ']', ']]') || ']'"},
	"ISJSON/1":        {"s", intType, "json_valid($1) AND ltrim($1)[1] IN ('{', '[')"},
	"ABS/1":           {"n", sqlType{}, "abs($1)"},
	"SIGN/1":          {"n", sqlType{}, "sign($1)"},
	"FLOOR/1":         {"n", sqlType{}, "floor($1)"},
	"CEILING/1":       {"n", sqlType{}, "ceil($1)"},
	"ROUND/2":         {"ni", sqlType{}, "round($1, CAST($2 AS INTEGER))"},
	"POWER/2":         {"nf", sqlType{}, "pow($1, $2)"},
	"SQRT/1":          {"f", floatType, "sqrt($1)"},
	"EXP/1":           {"f", floatType, "exp($1)"},
	"LOG/1":           {"f", floatType, "ln($1)"},
	"LOG10/1":         {"f", floatType, "log10($1)"},
	"YEAR/1":          {"d", intType, "year($1)"},
	"MONTH/1":         {"d", intType, "month($1)"},
	"DAY/1":           {"d", intType, "day($1)"},
	"EOMONTH/1":       {"d", dateType, "last_day($1)"},
	"DATEFROMPARTS/3": {"iii", dateType, "make_date($1, $2, $3)"},
	"NEWID/0":         {"", sqlType{Type: Type{Kind: UniqueIdentifier}}, "upper(CAST(uuid() AS VARCHAR))"},
}

func validLength(sql string) string {
	return fmt.Sprintf("CASE WHEN %s < 0 THEN %s ELSE %[1]s END", sql, raise(537, "'Invalid length parameter passed to the LEFT or SUBSTRING function.'"))
}

func (t *translator) builtin(name string, args []expr) expr {
	f, ok := builtins[signature(name, len(args))]
	if !ok {
		t.refuse(syntaxError(195, "'%s' is not a recognized built-in function name, with %d argument(s).", name, len(args)))
		return expr{}
	}
	var replacements []string
	for i, arg := range args {
		args[i] = t.coerce(arg, f.args[i])
		replacements = append(replacements, "$"+strconv.Itoa(i+1), "("+args[i].sql+")")
	}
	if f.result.Kind == 0 {
		f.result = args[0].typ
	}
	return typed(strings.NewReplacer(replacements...).Replace(f.sql), f.result)
}

func signature(name string, args int) string { return name + "/" + strconv.Itoa(args) }

// coerce converts an argument to what its letter in a builtinFunction asks for.
func (t *translator) coerce(e expr, letter byte) expr {
	switch kind := e.typ.Kind; {
	case letter == 's' && kind != VarChar:
		return t.convert(e, varchar(maxLength), false)
	case letter == 'i':
		return t.convert(e, bigintType, false)
	case letter == 'f', letter == 'n' && !isNumber(kind):
		return t.convert(e, floatType, false)
	case letter == 'd' && kind != Date && kind != DateTime2:
		return t.convert(e, timestamp(7), false)
	}
	return e
}

func (t *translator) function(n *ast.FunctionCall, sc *scope) expr {
	name, params := strings.ToUpper(n.FunctionName.Value), n.Parameters
	if n.CallTarget != nil {
		t.refuse(fail(4121, "Cannot find the user-defined function or aggregate \"%s\".", n.FunctionName.Value))
	}
	if e, ok := t.aggregate(name, n, sc); ok {
		return e
	}
	if n.OverClause != nil || n.WithinGroupClause != nil || n.UniqueRowFilter == "Distinct" {
		t.refuse(syntaxError(4113, "The function '%s' is not a valid windowing or aggregate function.", name))
	}
	switch signature(name, len(params)) {
	case "JSON_VALUE/2", "JSON_QUERY/2":
		return t.jsonFunction(params[0], params[1], name == "JSON_QUERY", sc)
	case "DATEADD/3", "DATEDIFF/3", "DATEDIFF_BIG/3", "DATEPART/2", "DATENAME/2", "DATETRUNC/2":
		return t.dateFunction(name, t.datePart(params[0]), t.scalars(params[1:], sc))
	}
	args := t.scalars(params, sc)
	if name == collatedOperand && len(args) == 1 && n.Collation != nil {
		return args[0]
	}
	if e, ok := t.metadataFunction(name, args); ok {
		return e
	}
	if e, ok := t.variadic(name, args); ok {
		return e
	}
	return t.scalarFunction(name, args)
}

func (t *translator) scalarFunction(name string, args []expr) expr {
	switch signature(name, len(args)) {
	case "ISNULL/2":
		typ := args[0].typ
		if typ.Kind == 0 {
			typ = args[1].typ
		}
		return typed(fmt.Sprintf("coalesce(%s, %s)", args[0].sql, t.fit(args[1], typ, false).sql), typ)
	case "DATALENGTH/1":
		switch e := args[0]; {
		case e.typ.Kind == VarChar && strings.HasPrefix(e.typ.Alias, "n"):
			return typed("2 * "+utf16Units(e.sql), bigintType)
		case e.typ.Kind == VarChar || e.typ.Kind == VarBinary:
			return typed("octet_length("+t.convert(e, binaryType, false).sql+")", bigintType)
		default:
			return typed(fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %d END", e.sql, kinds[e.typ.Kind].size), intType)
		}
	case "REPLACE/3":
		text, old, with := t.coerce(args[0], 's'), t.coerce(args[1], 's').sql, t.coerce(args[2], 's').sql
		if t.ignoresCase(text.typ) {
			return typed(fmt.Sprintf(`regexp_replace(%s, regexp_escape(%s), replace(%s, '\', '\\'), 'gi')`, exact(text.sql), exact(old), exact(with)), widened(text.typ))
		}
		return typed(fmt.Sprintf("replace(%s, %s, %s)", exact(text.sql), exact(old), exact(with)), widened(text.typ))
	case "REPLICATE/2":
		text := t.coerce(args[0], 's')
		return t.fit(typed(fmt.Sprintf("repeat(%s, %s)", text.sql, t.coerce(args[1], 'i').sql), text.typ), widened(text.typ), false)
	case "HASHBYTES/2":
		if hash, ok := map[string]string{"MD5": "md5", "SHA1": "sha1", "SHA2_256": "sha256"}[strings.ToUpper(args[0].text)]; ok && args[1].typ.Alias == "" {
			return typed(fmt.Sprintf("unhex(%s(%s))", hash, t.convert(args[1], binaryType, false).sql), binaryType)
		}
	}
	return t.builtin(name, args)
}

// widened is the type of a string that may have grown.
func widened(typ sqlType) sqlType {
	if typ.Alias == "char" {
		typ.Alias = ""
	}
	if typ.Length != Max {
		typ.Length = maxLength
	}
	return typ
}

func (t *translator) variadic(name string, args []expr) (expr, bool) {
	switch {
	case name == "CONCAT" && len(args) > 1, name == "CONCAT_WS" && len(args) > 2:
		for i, e := range args {
			args[i] = t.coerce(e, 's')
		}
		list, typ := t.unified(args)
		return typed(name+"("+strings.Join(list, ", ")+")", widened(typ)), true
	case (name == "GREATEST" || name == "LEAST") && len(args) > 0:
		list, typ := t.unified(args)
		return typed(name+"("+strings.Join(list, ", ")+")", typ), true
	}
	return expr{}, false
}

var dateParts = map[string]string{
	"year": "year", "yy": "year", "yyyy": "year", "quarter": "quarter", "qq": "quarter", "q": "quarter",
	"month": "month", "mm": "month", "m": "month", "dayofyear": "dayofyear", "dy": "dayofyear", "day": "day", "dd": "day", "d": "day",
	"week": "week", "wk": "week", "ww": "week", "weekday": "weekday", "dw": "weekday", "hour": "hour", "hh": "hour",
	"minute": "minute", "mi": "minute", "n": "minute", "second": "second", "ss": "second", "s": "second",
	"millisecond": "millisecond", "ms": "millisecond", "microsecond": "microsecond", "mcs": "microsecond",
}

func (t *translator) datePart(node ast.ScalarExpression) string {
	var name string
	switch n := node.(type) {
	case *ast.IdentifierLiteral:
		name = n.Value
	case *ast.ColumnReferenceExpression:
		name = lastName(n)
	}
	part, ok := dateParts[strings.ToLower(name)]
	if !ok {
		t.refuse(syntaxError(155, "'%s' is not a recognized datepart option.", name))
	}
	return part
}

// dateFunction translates the functions whose first argument is a date part. Weeks begin on Sunday.
func (t *translator) dateFunction(name, part string, args []expr) expr {
	date := t.coerce(args[len(args)-1], 'd')
	trunc := func(e expr) string {
		if part == "week" {
			return fmt.Sprintf("(date_trunc('week', %s + INTERVAL 1 DAY) - INTERVAL 1 DAY)", e.sql)
		}
		return fmt.Sprintf("date_trunc('%s', %s)", part, e.sql)
	}
	if (part == "dayofyear" || part == "weekday") && name != "DATEPART" && name != "DATENAME" {
		part = "day"
	}
	switch name {
	case "DATEADD":
		return typed(fmt.Sprintf("%s + INTERVAL (%s) %s", date.sql, t.convert(args[0], intType, false).sql, part), date.typ)
	case "DATETRUNC":
		return typed(trunc(date), date.typ)
	case "DATEDIFF", "DATEDIFF_BIG":
		sql := fmt.Sprintf("date_sub('%s', %s, %s)", part, trunc(t.coerce(args[0], 'd')), trunc(date))
		if name == "DATEDIFF" {
			return typed(sql, intType)
		}
		return typed(sql, bigintType)
	case "DATENAME":
		if f, ok := map[string]string{"month": "monthname", "weekday": "dayname"}[part]; ok {
			return typed(f+"("+date.sql+")", nvarchar(30))
		}
		return typed(partNumber(part, date.sql), nvarchar(30))
	}
	return typed(partNumber(part, date.sql), intType)
}

func partNumber(part, date string) string {
	switch part {
	case "weekday":
		return "dayofweek(" + date + ") + 1"
	case "week":
		return fmt.Sprintf("(dayofyear(%s) + dayofweek(date_trunc('year', %[1]s)) + 6) // 7", date)
	case "millisecond":
		return "millisecond(" + date + ") % 1000"
	case "microsecond":
		return "microsecond(" + date + ") % 1000000"
	}
	return part + "(" + date + ")"
}
