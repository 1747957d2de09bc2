package tsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

var statistics = map[string]string{"STDEV": "stddev_samp", "STDEVP": "stddev_pop", "VAR": "var_samp", "VARP": "var_pop"}

var (
	aggregates = strings.Fields("COUNT/1 COUNT_BIG/1 SUM/1 AVG/1 MIN/1 MAX/1 STDEV/1 STDEVP/1 VAR/1 VARP/1 STRING_AGG/2")
	windowOnly = strings.Fields("ROW_NUMBER/0 RANK/0 DENSE_RANK/0 PERCENT_RANK/0 CUME_DIST/0 NTILE/1 FIRST_VALUE/1 LAST_VALUE/1 LAG/1 LAG/2 LAG/3 LEAD/1 LEAD/2 LEAD/3")
)

// aggregate translates an aggregate or window function, and reports whether n is one.
func (t *translator) aggregate(name string, n *ast.FunctionCall, sc *scope) (expr, bool) {
	key := signature(name, len(n.Parameters))
	distinct := n.UniqueRowFilter == "Distinct"
	switch ranking := slices.Contains(windowOnly, key); {
	case !ranking && !slices.Contains(aggregates, key):
		return expr{}, false
	case ranking && (n.OverClause == nil || n.OverClause.OrderByClause == nil):
		t.refuse(syntaxError(4112, "The function '%s' must have an OVER clause with ORDER BY.", name))
	case distinct && (n.OverClause != nil || name == "STRING_AGG"):
		t.refuse(syntaxError(10759, "Use of DISTINCT is not allowed with the OVER clause or with STRING_AGG."))
	case n.WithinGroupClause != nil && name != "STRING_AGG":
		t.refuse(syntaxError(10757, "The function '%s' may not have a WITHIN GROUP clause.", name))
	}
	args := t.aggregateArguments(name, n.Parameters, sc)
	call := func(function string) string {
		list := make([]string, len(args))
		for i, e := range args {
			list[i] = e.sql
		}
		inner := strings.Join(list, ", ")
		if distinct {
			inner = "DISTINCT " + inner
		}
		if n.WithinGroupClause != nil {
			inner += t.orderBy(n.WithinGroupClause.OrderByClause, nil, sc, false)
		}
		return function + "(" + inner + ")" + t.over(n.OverClause, sc)
	}
	return t.aggregateResult(name, args, call), true
}

func (t *translator) aggregateArguments(name string, params []ast.ScalarExpression, sc *scope) []expr {
	if name == "COUNT" || name == "COUNT_BIG" {
		if star, ok := params[0].(*ast.ColumnReferenceExpression); ok && star.ColumnType == "Wildcard" {
			return []expr{{sql: "*"}}
		}
	}
	args := t.scalars(params, sc)
	if name == "STRING_AGG" {
		args[0], args[1] = t.coerce(args[0], 's'), expr{sql: quote(t.constantText(params[1], sc))}
	}
	return args
}

// aggregateResult picks DuckDB's function, which call applies, and gives the result its type.
func (t *translator) aggregateResult(name string, args []expr, call func(function string) string) expr {
	switch name {
	case "COUNT":
		return typed(call("count"), intType)
	case "COUNT_BIG":
		return typed(call("count"), bigintType)
	case "ROW_NUMBER", "RANK", "DENSE_RANK", "NTILE":
		return typed(call(name), bigintType)
	case "PERCENT_RANK", "CUME_DIST":
		return typed(call(name), floatType)
	case "FIRST_VALUE", "LAST_VALUE", "LAG", "LEAD":
		return typed(call(name), args[0].typ)
	case "STRING_AGG":
		sql, typ := call(name), widened(args[0].typ)
		if typ.Length != Max {
			sql = let(sql, fmt.Sprintf("CASE WHEN strlen(v) > %d THEN %s ELSE v END", maxLength,
				raise(9829, "'STRING_AGG aggregation result exceeded the limit of 8000 bytes. Use LOB types to avoid result truncation.'")))
		}
		return typed(sql, typ)
	}
	typ := args[0].typ
	extreme := name == "MIN" || name == "MAX"
	switch {
	case typ.Kind == Bit || typ.Kind == 0 || !extreme && !isNumber(typ.Kind):
		t.refuse(invalidOperand(typ, name))
	case extreme:
	case statistics[name] != "":
		return typed(call(statistics[name]), floatType)
	case isInteger(typ.Kind) && name == "AVG":
		return typed(call("sum")+" // "+call("count"), unify(typ, intType))
	case isInteger(typ.Kind):
		typ = unify(typ, intType)
	case typ.Kind == Decimal && name == "AVG":
		typ = decimal(maxPrecision, max(typ.Scale, 6))
	case typ.Kind == Decimal:
		typ = decimal(maxPrecision, typ.Scale)
	default:
		typ = floatType
	}
	return typed(call(name), typ)
}

func (t *translator) over(n *ast.OverClause, sc *scope) string {
	if n == nil {
		return ""
	}
	var keys []string
	for _, e := range t.scalars(n.Partitions, sc) {
		keys = append(keys, e.sql)
	}
	sql := t.orderBy(n.OrderByClause, nil, sc, false)
	if len(keys) > 0 {
		sql = "PARTITION BY " + strings.Join(keys, ", ") + sql
	}
	if frame := n.WindowFrameClause; frame != nil {
		sql += fmt.Sprintf(" %s BETWEEN %s AND %s", frame.WindowFrameType, t.frameBound(frame.Top), t.frameBound(frame.Bottom))
	}
	return " OVER (" + sql + ")"
}

func (t *translator) frameBound(n *ast.WindowDelimiter) string {
	if n == nil || n.WindowDelimiterType == "CurrentRow" {
		return "CURRENT ROW"
	}
	if direction, ok := strings.CutPrefix(n.WindowDelimiterType, "Unbounded"); ok {
		return "UNBOUNDED " + direction
	}
	return t.scalar(n.OffsetValue, nil).sql + " " + strings.TrimPrefix(n.WindowDelimiterType, "Value")
}
