package tsql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

// query is a translated query. Its SQL names the columns c1, c2 and so on.
type query struct {
	sql     string
	columns []column
}

// column refers to the i-th column of the query, which has that alias.
func (q query) column(alias string, i int) expr {
	c := q.columns[i]
	return expr{sql: fmt.Sprintf("%s.c%d", alias, i+1), typ: c.Type, name: c.Name, notNull: c.NotNull}
}

func selectList(row []expr) (string, []column) {
	items, columns := make([]string, len(row)), make([]column, len(row))
	for i, e := range row {
		items[i] = fmt.Sprintf("%s AS c%d", e.sql, i+1)
		columns[i] = column{Name: e.name, Type: e.typ, NotNull: e.notNull}
	}
	return strings.Join(items, ", "), columns
}

func positionalNames(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = "c" + strconv.Itoa(i+1)
	}
	return strings.Join(names, ", ")
}

func (t *translator) newAlias() string {
	t.aliases++
	return "q" + strconv.Itoa(t.aliases)
}

func (t *translator) selectStatement(n *ast.SelectStatement) query {
	with := t.with(n.WithCtesAndXmlNamespaces)
	q := t.query(n.QueryExpression, nil)
	q.sql = with + q.sql
	return q
}

// with declares common table expressions. Each sees only those before it, so none is recursive.
func (t *translator) with(n *ast.WithCtesAndXmlNamespaces) string {
	if n == nil {
		return ""
	}
	var definitions []string
	for _, cte := range n.CommonTableExpressions {
		declared := &source{name: objectName{Name: cte.ExpressionName.Value}, alias: t.newAlias()}
		t.ctes = append(t.ctes, declared)
		q := t.renamed(t.subquery(cte.QueryExpression, nil), cte.Columns)
		declared.columns = q.columns
		definitions = append(definitions, declared.alias+" AS ("+q.sql+")")
	}
	return "WITH " + strings.Join(definitions, ", ") + " "
}

// renamed applies a column list to a query that is used as a table, whose columns need distinct names.
func (t *translator) renamed(q query, names []*ast.Identifier) query {
	if len(names) > 0 && len(names) != len(q.columns) {
		t.refuse(fail(8158, "The number of columns differs from that in the column list."))
		return q
	}
	for i, name := range names {
		q.columns[i].Name = name.Value
	}
	t.refuse(t.checkColumnNames(q.columns))
	return q
}

func (t *translator) subquery(node ast.QueryExpression, outer *scope) query {
	if n, ok := node.(*ast.QuerySpecification); ok && n.OrderByClause != nil && n.TopRowFilter == nil && n.OffsetClause == nil {
		t.refuse(syntaxError(1033, "The ORDER BY clause is invalid in views, derived tables, subqueries, and common table expressions, unless TOP or OFFSET is also specified."))
	}
	return t.query(node, outer)
}

func (t *translator) singleColumn(node ast.QueryExpression, outer *scope) query {
	q := t.subquery(node, outer)
	if len(q.columns) != 1 {
		t.refuse(fail(116, "Only one expression can be specified in the select list when the subquery is not introduced with EXISTS."))
		q.columns = make([]column, 1)
	}
	return q
}

func (t *translator) query(node ast.QueryExpression, outer *scope) query {
	switch n := node.(type) {
	case *ast.QuerySpecification:
		return t.specification(n, outer)
	case *ast.QueryParenthesisExpression:
		return t.query(n.QueryExpression, outer)
	case *ast.BinaryQueryExpression:
		return t.setOperation(n, outer)
	}
	t.refuse(unsupportedNode(node))
	return query{}
}

func (t *translator) setOperation(n *ast.BinaryQueryExpression, outer *scope) query {
	sides := []query{t.query(n.FirstQueryExpression, outer), t.query(n.SecondQueryExpression, outer)}
	if len(sides[0].columns) != len(sides[1].columns) {
		t.refuse(fail(205, "All queries combined using a UNION, INTERSECT or EXCEPT operator must have an equal number of expressions in their target lists."))
		return query{}
	}
	var out query
	var row []expr
	parts := make([]string, len(sides))
	for s, side := range slices.Backward(sides) { // ends on the first, which names the columns
		alias := t.newAlias()
		row = make([]expr, len(side.columns))
		for i, c := range side.columns {
			row[i] = t.collate(t.convert(side.column(alias, i), unify(sides[0].columns[i].Type, sides[1].columns[i].Type), false))
			row[i].name = c.Name
		}
		var list string
		list, out.columns = selectList(row)
		parts[s] = fmt.Sprintf("SELECT %s FROM (%s) %s", list, side.sql, alias)
	}
	operator := " " + n.BinaryQueryExpressionType + " "
	if n.All {
		operator += "ALL "
	}
	out.sql = strings.Join(parts, operator) + t.orderBy(n.OrderByClause, row, nil, true)
	return out
}

func (t *translator) specification(n *ast.QuerySpecification, outer *scope) query {
	sc := &scope{outer: outer}
	tables := t.fromList(n.FromClause, sc)
	row := t.selectElements(n.SelectElements, sc)
	list, columns := selectList(row)
	distinct := n.UniqueRowFilter == "Distinct"
	if distinct {
		list = "DISTINCT " + list
	}
	sql := "SELECT " + list
	if len(tables) > 0 {
		sql += " FROM " + strings.Join(tables, ", ")
	}
	sql += t.where(n.WhereClause, sc) + t.groupBy(n.GroupByClause, sc)
	if n.HavingClause != nil {
		sql += " HAVING " + t.condition(n.HavingClause.SearchCondition, sc)
	}
	return query{sql + t.orderBy(n.OrderByClause, row, sc, distinct) + t.limit(n), columns}
}

func (t *translator) selectElements(elements []ast.SelectElement, sc *scope) []expr {
	var row []expr
	for _, element := range elements {
		switch n := element.(type) {
		case *ast.SelectScalarExpression:
			e := t.scalar(n.Expression, sc)
			if n.ColumnName != nil {
				e.name = n.ColumnName.Value
			}
			row = append(row, e)
		case *ast.SelectStarExpression:
			t.usesStar = true
			before := len(row)
			for _, s := range sc.sources {
				if n.Qualifier == nil || t.answersTo(s, values(n.Qualifier.Identifiers)) {
					for _, e := range s.all() {
						row = append(row, t.collate(e))
					}
				}
			}
			if len(row) == before {
				t.refuse(fail(263, "Must specify table to select from."))
			}
		}
	}
	return row
}

func (t *translator) where(n *ast.WhereClause, sc *scope) string {
	if n == nil {
		return ""
	}
	return " WHERE " + t.condition(n.SearchCondition, sc)
}

func (t *translator) groupBy(n *ast.GroupByClause, sc *scope) string {
	if n == nil {
		return ""
	}
	var keys []string
	for _, spec := range n.GroupingSpecifications {
		if g, ok := spec.(*ast.ExpressionGroupingSpecification); ok {
			e := t.scalar(g.Expression, sc)
			if e.constant {
				t.refuse(syntaxError(164, "Each GROUP BY expression must contain at least one column that is not an outer reference."))
			}
			keys = append(keys, e.sql)
		}
	}
	return " GROUP BY " + strings.Join(keys, ", ")
}

// orderBy sorts by the selected row's names and positions, or unless onlySelected by any expression. A window has no row.
func (t *translator) orderBy(n *ast.OrderByClause, row []expr, sc *scope, onlySelected bool) string {
	if n == nil {
		return ""
	}
	keys := make([]string, len(n.OrderByElements))
	for i, element := range n.OrderByElements {
		at := t.selected(element.Expression, row)
		if at < 0 {
			keys[i] = t.scalar(element.Expression, sc).sql
			at = slices.IndexFunc(row, func(e expr) bool { return e.sql == keys[i] })
		}
		if at >= 0 {
			keys[i] = strconv.Itoa(at + 1)
		} else if onlySelected {
			t.refuse(syntaxError(145, "ORDER BY items must appear in the select list if SELECT DISTINCT or UNION is specified."))
		}
		if element.SortOrder == "Descending" {
			keys[i] += " DESC"
		}
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}

// selected returns the index of the column that an ORDER BY item names or numbers, or -1.
func (t *translator) selected(node ast.ScalarExpression, row []expr) int {
	switch n := node.(type) {
	case *ast.IntegerLiteral:
		position, err := strconv.Atoi(n.Value)
		if err == nil && position >= 1 && position <= len(row) {
			return position - 1
		}
		t.refuse(fail(108, "The ORDER BY position number %s is out of range of the number of items in the select list.", n.Value))
	case *ast.ColumnReferenceExpression:
		if n.MultiPartIdentifier != nil && len(n.MultiPartIdentifier.Identifiers) == 1 {
			return slices.IndexFunc(row, func(e expr) bool { return t.engine.same(e.name, lastName(n)) })
		}
	}
	return -1
}

func (t *translator) limit(n *ast.QuerySpecification) string {
	count := func(node ast.ScalarExpression) string { return t.convert(t.scalar(node, nil), bigintType, false).sql }
	switch offset := n.OffsetClause; {
	case offset != nil && (n.OrderByClause == nil || n.TopRowFilter != nil):
		t.refuse(near("OFFSET"))
	case offset != nil:
		return " LIMIT " + count(offset.FetchExpression) + " OFFSET " + count(offset.OffsetExpression)
	case n.TopRowFilter != nil:
		return " LIMIT " + count(n.TopRowFilter.Expression)
	}
	return ""
}

// valuesQuery translates a VALUES list. As in T-SQL, the values of a column meet in one type before they are stored.
func (t *translator) valuesQuery(rows []*ast.RowValue, outer *scope) query {
	columns := make([]column, len(rows[0].ColumnValues))
	cells := make([][]expr, len(rows))
	for r, row := range rows {
		if len(row.ColumnValues) != len(columns) {
			t.refuse(fail(10709, "The number of columns for each row in a table value constructor must be the same."))
			return query{}
		}
		cells[r] = t.scalars(row.ColumnValues, outer)
		for i, e := range cells[r] {
			columns[i].Type = unify(columns[i].Type, e.typ)
		}
	}
	tuples, items := make([]string, len(rows)), make([]string, len(columns))
	for r, row := range cells {
		for i, e := range row {
			items[i] = t.recollate(e, columns[i].Type)
		}
		tuples[r] = "(" + strings.Join(items, ", ") + ")"
	}
	return query{fmt.Sprintf("FROM (VALUES %s) v(%s)", strings.Join(tuples, ", "), positionalNames(len(columns))), columns}
}
