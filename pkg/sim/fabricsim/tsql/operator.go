package tsql

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

var arithmetic = map[string]string{"Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "Modulo": "%", "BitwiseAnd": "&", "BitwiseOr": "|"}

var comparisons = map[string]string{
	"Equals": "=", "NotEqualToBrackets": "<>", "NotEqualToExclamation": "<>", "LessThan": "<", "GreaterThan": ">",
	"LessThanOrEqualTo": "<=", "GreaterThanOrEqualTo": ">=", "NotLessThan": ">=", "NotGreaterThan": "<=",
}

func invalidOperand(typ sqlType, operator string) error {
	return fail(8117, "Operand data type %s is invalid for %s operator.", typ.name(), strings.ToLower(operator))
}

func (t *translator) unary(operator string, e expr) expr {
	switch {
	case operator == "Positive" || e.typ.Kind == 0:
		return e
	case operator != "Negative" || !isNumber(e.typ.Kind):
		t.refuse(invalidOperand(e.typ, operator))
	case e.constant && !strings.HasPrefix(e.text, "-"):
		return literal("-"+e.text, e.typ)
	}
	return typed("-("+e.sql+")", e.typ)
}

func (t *translator) binary(operator string, a, b expr) expr {
	symbol := arithmetic[operator]
	operands, typ := t.unified([]expr{a, b})
	switch {
	case symbol == "":
		t.refuse(unsupported("The operator " + operator))
	case typ.Kind == 0:
		return typed("NULL", intType)
	case typ.Kind == VarChar && symbol == "+":
		if typ.Length = a.typ.Length + b.typ.Length; a.typ.Length == Max || b.typ.Length == Max || typ.Length > maxLength {
			typ.Length = Max
		}
		known := a.constant && b.constant && a.typ.Kind == b.typ.Kind
		return expr{sql: "(" + operands[0] + " || " + operands[1] + ")", typ: typ, constant: known, text: a.text + b.text}
	case !isNumber(typ.Kind):
		t.refuse(invalidOperand(typ, operator))
	case typ.Kind == Decimal:
		x, y := decimalOperand(a, typ), decimalOperand(b, typ)
		operands = []string{t.convert(a, decimal(maxPrecision, x.Scale), false).sql, t.convert(b, decimal(maxPrecision, y.Scale), false).sql}
		typ = decimalResult(symbol, x, y)
	}
	if symbol == "/" {
		symbol = "//" // divides integers as T-SQL does, and fails on zero
	}
	return typed(operands[0]+" "+symbol+" "+operands[1], typ)
}

func decimalOperand(e expr, otherwise sqlType) sqlType {
	switch {
	case e.constant && e.typ.Kind == Int:
		return decimal(len(e.text), 0)
	case isNumber(e.typ.Kind):
		return e.typ.asDecimal()
	}
	return otherwise
}

func decimalResult(symbol string, a, b sqlType) sqlType {
	switch symbol {
	case "*":
		return decimal(a.Precision+b.Precision+1, a.Scale+b.Scale)
	case "/":
		scale := max(6, a.Scale+b.Precision+1)
		return decimal(a.Precision-a.Scale+b.Scale+scale, scale)
	}
	sum := unify(a, b)
	return decimal(min(sum.Precision+1, maxPrecision), sum.Scale)
}

// key is the form in which a value is compared as typ. Trailing spaces do not count.
func (t *translator) key(e expr, typ sqlType) string {
	if isTemporal(typ.Kind) {
		typ.Scale = 7
	}
	if e = t.convert(e, typ, false); typ.Kind == VarChar {
		e.sql = "rtrim(" + e.sql + ", ' ')"
	}
	return t.collate(e).sql
}

func (t *translator) compare(symbol string, a, b expr) string {
	typ := unify(a.typ, b.typ)
	return "(" + t.key(a, typ) + " " + symbol + " " + t.key(b, typ) + ")"
}

func negated(not bool, sql string) string {
	if not {
		return "(NOT " + sql + ")"
	}
	return sql
}

func (t *translator) condition(node ast.BooleanExpression, sc *scope) string {
	switch n := node.(type) {
	case *ast.BooleanParenthesisExpression:
		return t.condition(n.Expression, sc)
	case *ast.BooleanNotExpression:
		return negated(true, t.condition(n.Expression, sc))
	case *ast.BooleanBinaryExpression:
		return fmt.Sprintf("(%s %s %s)", t.condition(n.FirstExpression, sc), n.BinaryExpressionType, t.condition(n.SecondExpression, sc))
	case *ast.BooleanComparisonExpression:
		if symbol, ok := comparisons[n.ComparisonType]; ok {
			return t.compare(symbol, t.scalar(n.FirstExpression, sc), t.scalar(n.SecondExpression, sc))
		}
	case *ast.BooleanIsNullExpression:
		return negated(n.IsNot, "("+t.scalar(n.Expression, sc).sql+" IS NULL)")
	case *ast.BooleanTernaryExpression:
		e := t.scalar(n.FirstExpression, sc)
		low, high := t.compare(">=", e, t.scalar(n.SecondExpression, sc)), t.compare("<=", e, t.scalar(n.ThirdExpression, sc))
		return negated(n.TernaryExpressionType == "NotBetween", "("+low+" AND "+high+")")
	case *ast.BooleanInExpression:
		return negated(n.NotDefined, t.in(n, sc))
	case *ast.BooleanLikeExpression:
		return negated(n.NotDefined, t.like(n, sc))
	case *ast.ExistsPredicate:
		return "EXISTS (" + t.subquery(n.Subquery, sc).sql + ")"
	}
	t.refuse(unsupportedNode(node))
	return ""
}

func (t *translator) in(n *ast.BooleanInExpression, sc *scope) string {
	e := t.scalar(n.Expression, sc)
	if n.Subquery != nil {
		q, alias := t.singleColumn(n.Subquery, sc), t.newAlias()
		typ := unify(e.typ, q.columns[0].Type)
		return fmt.Sprintf("(%s IN (SELECT %s FROM (%s) %s))", t.key(e, typ), t.key(q.column(alias, 0), typ), q.sql, alias)
	}
	list := t.scalars(n.Values, sc)
	if len(list) == 0 {
		t.refuse(near(")"))
	}
	typ := unify(e.typ, commonType(list))
	keys := make([]string, len(list))
	for i, item := range list {
		keys[i] = t.key(item, typ)
	}
	return fmt.Sprintf("(%s IN (%s))", t.key(e, typ), strings.Join(keys, ", "))
}

func (t *translator) like(n *ast.BooleanLikeExpression, sc *scope) string {
	e, pattern := t.scalar(n.FirstExpression, sc), t.scalar(n.SecondExpression, sc)
	operator, flags := "LIKE", "(?s)"
	if t.ignoresCase(unify(e.typ, pattern.typ)) {
		operator, flags = "ILIKE", "(?is)"
	}
	text := exact(t.convert(e, textType, false).sql)
	escape := t.constantText(n.EscapeExpression, sc)
	if pattern.constant && pattern.typ.Kind != 0 {
		return fmt.Sprintf("regexp_full_match(%s, %s)", text, quote(flags+likeRegexp(pattern.text, escape)))
	}
	// A computed pattern has % and _, but no classes.
	return fmt.Sprintf("(%s %s %s ESCAPE %s)", text, operator, exact(t.convert(pattern, textType, false).sql), quote(escape))
}

func likeRegexp(pattern, escape string) string {
	var out strings.Builder
	var escaped, inClass bool
	for _, r := range pattern {
		switch c := string(r); {
		case !escaped && c == escape:
			escaped = true
		case escaped:
			escaped = false
			out.WriteString(regexp.QuoteMeta(c))
		case inClass && (c == "]" || c == "^"), !inClass && c == "[":
			inClass = c != "]"
			out.WriteString(c)
		case !inClass && c == "%":
			out.WriteString(".*")
		case !inClass && c == "_":
			out.WriteString(".")
		default:
			out.WriteString(regexp.QuoteMeta(c))
		}
	}
	if inClass || escaped {
		return `[^\s\S]` // a malformed pattern matches nothing
	}
	return out.String() + " *"
}
