package tsql

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sqlc-dev/teesql/ast"
)

// translator turns one statement into DuckDB's SQL, taking locks as it meets tables. Nothing that the client wrote
// reaches DuckDB except as a quoted value: names become positions, and functions come from a fixed table.
//
// It keeps its first error and carries on with zero values, so callers check err once, at the end.
type translator struct {
	*request
	ctx         context.Context
	err         error
	params      map[string]expr
	ctes        []*source
	aliases     int
	viewDepth   int
	references  []objectName
	usesStar    bool
	usesTable   bool
	usesCatalog bool
	now         time.Time
}

func (r *request) translator(ctx context.Context) *translator {
	return &translator{request: r, ctx: ctx, params: r.params, now: time.Now().UTC()}
}

// refuse records err, if any, and reports whether the translation has failed.
func (t *translator) refuse(err error) bool {
	if t.err == nil {
		t.err = err
	}
	return t.err != nil
}

// touch sets usesTable or usesCatalog. No statement may do both.
func (t *translator) touch(flag *bool) {
	if *flag = true; t.usesTable && t.usesCatalog {
		t.refuse(fail(15816, "The query references an object that is not supported in distributed processing mode."))
	}
}

// expr is a translated scalar expression.
type expr struct {
	sql      string
	typ      sqlType
	name     string // of the column that it merely refers to
	notNull  bool
	constant bool   // a literal or a parameter
	text     string // the value of a constant
}

// constant translates a parameter's value.
func constant(value any) (expr, error) {
	var typ sqlType
	switch v := value.(type) {
	case nil:
		return expr{sql: "NULL", constant: true}, nil
	case string:
		return stringConstant(v, true), nil
	case []byte:
		return expr{sql: "unhex('" + textOf(v) + "')", typ: binaryType, constant: true}, nil
	case bool:
		typ = bitType
	case int64:
		typ = bigintType
	case float64:
		if typ = floatType; math.IsNaN(v) || math.IsInf(v, 0) {
			return expr{}, fail(8023, "The supplied value is not a valid instance of data type float.")
		}
	case time.Time:
		typ = timestamp(7)
	default:
		return expr{}, unsupported(fmt.Sprintf("A parameter of type %T", value))
	}
	return literal(textOf(value), typ), nil
}

func literal(text string, typ sqlType) expr {
	e := typed(quote(text), typ)
	e.constant, e.text = true, text
	return e
}

func stringConstant(text string, national bool) expr {
	typ := varchar(max(len(text), 1))
	if len(text) > maxLength {
		typ.Length = Max
	}
	if national {
		typ.Alias = "nvarchar"
	}
	return literal(text, typ)
}

func (t *translator) number(text string) expr {
	if _, err := strconv.ParseInt(text, 10, 32); err == nil {
		return literal(text, intType)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := max(len(strings.TrimLeft(whole, "0"))+len(fraction), 1)
	if digits > maxPrecision {
		t.refuse(syntaxError(1007, "The number '%.60s' is out of the range for numeric representation (maximum precision 38).", text))
	}
	return literal(text, decimal(digits, len(fraction)))
}

// constantText is the value of an argument that must be a literal or a parameter.
func (t *translator) constantText(node ast.ScalarExpression, sc *scope) string {
	e := t.scalar(node, sc)
	if !e.constant {
		t.refuse(unsupported("An argument that is not a constant, in this position,"))
	}
	return e.text
}

func (t *translator) scalars(nodes []ast.ScalarExpression, sc *scope) []expr {
	out := make([]expr, len(nodes))
	for i, node := range nodes {
		out[i] = t.scalar(node, sc)
	}
	return out
}

func (t *translator) scalar(node ast.ScalarExpression, sc *scope) expr {
	if n, ok := node.(*ast.ParenthesisExpression); ok {
		return t.scalar(n.Expression, sc)
	}
	if e, ok := t.leaf(node); ok {
		return t.collate(e)
	}
	return t.collate(t.compound(node, sc))
}

func (t *translator) leaf(node ast.ScalarExpression) (expr, bool) {
	switch n := node.(type) {
	case nil, *ast.NullLiteral:
		return expr{sql: "NULL", constant: true}, true
	case *ast.IntegerLiteral:
		return t.number(n.Value), true
	case *ast.NumericLiteral:
		return t.number(n.Value), true
	case *ast.RealLiteral:
		return literal(n.Value, floatType), true
	case *ast.StringLiteral:
		return stringConstant(n.Value, n.IsNational), true
	case *ast.BinaryLiteral:
		return expr{sql: "unhex(" + quote(n.Value[2:]) + ")", typ: binaryType}, true
	case *ast.VariableReference:
		e, ok := t.params[t.engine.fold(n.Name)]
		if !ok {
			t.refuse(syntaxError(137, "Must declare the scalar variable \"%s\".", n.Name))
		}
		return e, true
	case *ast.GlobalVariableExpression:
		return t.sessionValue(strings.ToUpper(n.Name)), true
	case *ast.ParameterlessCall:
		return t.sessionValue(n.ParameterlessCallType), true
	}
	return expr{}, false
}

func (t *translator) compound(node ast.ScalarExpression, sc *scope) expr {
	var e expr
	var collation *ast.Identifier
	switch n := node.(type) {
	case *ast.ColumnReferenceExpression:
		e = t.columnReference(n, sc)
	case *ast.FunctionCall:
		e, collation = t.function(n, sc), n.Collation
	case *ast.CastCall:
		e, collation = t.cast(n.Parameter, n.DataType, nil, false, sc), n.Collation
	case *ast.TryCastCall:
		e = t.cast(n.Parameter, n.DataType, nil, true, sc)
	case *ast.ConvertCall:
		e = t.cast(n.Parameter, n.DataType, n.Style, false, sc)
	case *ast.TryConvertCall:
		e = t.cast(n.Parameter, n.DataType, n.Style, true, sc)
	case *ast.LeftFunctionCall:
		e = t.builtin("LEFT", t.scalars(n.Parameters, sc))
	case *ast.RightFunctionCall:
		e = t.builtin("RIGHT", t.scalars(n.Parameters, sc))
	case *ast.UnaryExpression:
		e = t.unary(n.UnaryExpressionType, t.scalar(n.Expression, sc))
	case *ast.BinaryExpression:
		e = t.binary(n.BinaryExpressionType, t.scalar(n.FirstExpression, sc), t.scalar(n.SecondExpression, sc))
	case *ast.ScalarSubquery:
		q := t.singleColumn(n.QueryExpression, sc)
		e = expr{sql: "(" + q.sql + ")", typ: q.columns[0].Type}
	default:
		e = t.choice(node, sc)
	}
	e.typ = t.collated(e.typ, collation)
	return e
}

// choice translates CASE and its shorthands.
func (t *translator) choice(node ast.ScalarExpression, sc *scope) expr {
	var conditions []string
	var results []ast.ScalarExpression // with the ELSE last
	switch n := node.(type) {
	case *ast.CoalesceExpression:
		args, typ := t.unified(t.scalars(n.Expressions, sc))
		return expr{sql: "coalesce(" + strings.Join(args, ", ") + ")", typ: typ}
	case *ast.NullIfExpression:
		conditions = []string{t.compare("=", t.scalar(n.FirstExpression, sc), t.scalar(n.SecondExpression, sc))}
		results = []ast.ScalarExpression{nil, n.FirstExpression}
	case *ast.IIfCall:
		conditions, results = []string{t.condition(n.Predicate, sc)}, []ast.ScalarExpression{n.ThenExpression, n.ElseExpression}
	case *ast.SearchedCaseExpression:
		for _, when := range n.WhenClauses {
			conditions, results = append(conditions, t.condition(when.WhenExpression, sc)), append(results, when.ThenExpression)
		}
		results = append(results, n.ElseExpression)
	case *ast.SimpleCaseExpression:
		input := t.scalar(n.InputExpression, sc)
		for _, when := range n.WhenClauses {
			conditions, results = append(conditions, t.compare("=", input, t.scalar(when.WhenExpression, sc))), append(results, when.ThenExpression)
		}
		results = append(results, n.ElseExpression)
	default:
		t.refuse(unsupportedNode(node))
		return expr{}
	}
	branches, typ := t.unified(t.scalars(results, sc))
	sql := "CASE"
	for i, condition := range conditions {
		sql += " WHEN " + condition + " THEN " + branches[i]
	}
	return expr{sql: sql + " ELSE " + branches[len(conditions)] + " END", typ: typ}
}

func commonType(values []expr) sqlType {
	var typ sqlType
	for _, e := range values {
		typ = unify(typ, e.typ)
	}
	return typ
}

// unified converts values to the type in which they meet.
func (t *translator) unified(values []expr) ([]string, sqlType) {
	typ := commonType(values)
	out := make([]string, len(values))
	for i, e := range values {
		out[i] = t.recollate(e, typ)
	}
	return out, typ
}

// recollate converts a value, giving a string the collation of its new type.
func (t *translator) recollate(e expr, typ sqlType) string {
	converted := t.convert(e, typ, false)
	if e.typ.Collation != typ.Collation {
		return t.collate(converted).sql
	}
	return converted.sql
}
