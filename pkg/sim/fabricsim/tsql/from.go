package tsql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

// source is a table in a FROM clause.
type source struct {
	name     objectName // what the query calls it
	alias    string     // what DuckDB calls it
	columns  []column
	table    *object // if it is a stored table
	optional bool    // on the outer side of a join
}

func (s *source) column(i int) expr {
	e := query{columns: s.columns}.column(s.alias, i)
	e.notNull = e.notNull && !s.optional
	return e
}

func (s *source) all() []expr {
	row := make([]expr, len(s.columns))
	for i := range row {
		row[i] = s.column(i)
	}
	return row
}

// scope holds the sources of one query. Those of enclosing queries are in reach too.
type scope struct {
	sources []*source
	outer   *scope
}

// answersTo reports whether a qualifier such as t or s.t names the source.
func (t *translator) answersTo(s *source, qualifier []string) bool {
	name, err := t.engine.qualify(qualifier)
	return err == nil && t.engine.same(name.Name, s.name.Name) && (len(qualifier) == 1 || t.engine.same(name.Schema, s.name.Schema))
}

func (t *translator) columnReference(n *ast.ColumnReferenceExpression, sc *scope) expr {
	if n.ColumnType != "Regular" || n.MultiPartIdentifier == nil {
		t.refuse(near("*"))
		return expr{}
	}
	parts := values(n.MultiPartIdentifier.Identifiers)
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	c := t.engine.committed.Load()
	for ; sc != nil; sc = sc.outer {
		var found []expr
		for _, s := range sc.sources {
			if len(qualifier) > 0 && !t.answersTo(s, qualifier) {
				continue
			}
			if i := c.columnIndex(s.columns, name); i >= 0 {
				found = append(found, s.column(i))
			} else if len(qualifier) > 0 {
				t.refuse(invalidColumn(name))
			}
		}
		if len(found) > 1 {
			t.refuse(fail(209, "Ambiguous column name '%s'.", name))
		}
		if len(found) > 0 {
			found[0].name = name
			return found[0]
		}
	}
	if len(qualifier) > 0 {
		t.refuse(fail(4104, "The multi-part identifier \"%s\" could not be bound.", strings.Join(parts, ".")))
	}
	t.refuse(invalidColumn(name))
	return expr{}
}

func (t *translator) fromList(n *ast.FromClause, sc *scope) []string {
	if n == nil {
		return nil
	}
	tables := make([]string, len(n.TableReferences))
	for i, reference := range n.TableReferences {
		tables[i] = t.tableReference(reference, sc, sc.outer)
	}
	return tables
}

// tableReference adds sources to sc. Their own expressions see visible, which includes sc only under APPLY.
func (t *translator) tableReference(node ast.TableReference, sc, visible *scope) string {
	s := &source{alias: t.newAlias()}
	var q query
	var alias *ast.Identifier
	switch n := node.(type) {
	case *ast.JoinParenthesisTableReference:
		return "(" + t.tableReference(n.Join, sc, visible) + ")"
	case *ast.QualifiedJoin:
		kind := strings.TrimSuffix(n.QualifiedJoinType, "Outer")
		return t.join(kind, n.FirstTableReference, n.SecondTableReference, sc, visible) + " ON " + t.condition(n.SearchCondition, sc)
	case *ast.UnqualifiedJoin:
		sql := t.join(n.UnqualifiedJoinType, n.FirstTableReference, n.SecondTableReference, sc, visible)
		return sql + " ON true"
	case *ast.NamedTableReference:
		q, alias = t.namedTable(n.SchemaObject, s), n.Alias
	case *ast.QueryDerivedTable:
		q, alias = t.renamed(t.subquery(n.QueryExpression, visible), n.Columns), n.Alias
	case *ast.InlineDerivedTable:
		q, alias = t.renamed(t.valuesQuery(n.RowValues, visible), n.Columns), n.Alias
	case *ast.OpenJsonTableReference:
		q, alias = t.openJSON(n, visible), n.Alias
	case *ast.SchemaObjectFunctionTableReference:
		q, alias = t.tableFunction(values(n.SchemaObject.Identifiers), n.Parameters, visible), n.Alias
	case *ast.GlobalFunctionTableReference:
		q, alias = t.tableFunction([]string{n.Name.Value}, n.Parameters, visible), n.Alias
	default:
		t.refuse(unsupportedNode(node))
	}
	if alias != nil {
		s.name = objectName{Name: alias.Value}
	}
	if s.name.Name != "" && slices.ContainsFunc(sc.sources, func(other *source) bool { return t.engine.committed.Load().same(other.name, s.name) }) {
		t.refuse(fail(1011, "The correlation name '%s' is specified multiple times in a FROM clause.", s.name.Name))
	}
	s.columns, sc.sources = q.columns, append(sc.sources, s)
	if s.table != nil {
		return q.sql + " " + s.alias
	}
	return "(" + q.sql + ") " + s.alias
}

// join translates all but the ON clause. DuckDB makes a subquery lateral when it refers to the left side.
func (t *translator) join(kind string, first, second ast.TableReference, sc, visible *scope) string {
	start := len(sc.sources)
	left := t.tableReference(first, sc, visible)
	middle := len(sc.sources)
	if strings.HasSuffix(kind, "Apply") {
		visible = sc
	}
	right := t.tableReference(second, sc, visible)
	switch kind {
	case "OuterApply":
		kind = "Left"
	case "CrossApply", "CrossJoin":
		kind = "Inner"
	}
	for i, s := range sc.sources[start:] {
		onLeft := start+i < middle
		s.optional = s.optional || kind == "Full" || kind == "Left" && !onLeft || kind == "Right" && onLeft
	}
	return fmt.Sprintf("%s %s JOIN %s", left, kind, right)
}

// namedTable resolves a CTE, a catalog view, a view or a table, and fills in the source's name and table.
func (t *translator) namedTable(node *ast.SchemaObjectName, s *source) query {
	name, err := t.engine.nameOf(node)
	if s.name = name; t.refuse(err) {
		return query{}
	}
	for _, cte := range t.ctes {
		if len(node.Identifiers) == 1 && t.engine.same(cte.name.Name, name.Name) {
			if cte.columns == nil {
				t.refuse(unsupported("A recursive CTE"))
			}
			return query{"FROM " + cte.alias, cte.columns}
		}
	}
	if t.engine.same(name.Schema, "sys") || t.engine.same(name.Schema, "INFORMATION_SCHEMA") {
		return t.systemView(name)
	}
	o, err := t.open(t.ctx, name, shared, kindTable, kindView)
	if err == nil && o == nil {
		err = invalidObject(name)
	}
	if t.refuse(err) {
		return query{}
	}
	if !slices.Contains(t.references, o.name()) {
		t.references = append(t.references, o.name())
	}
	if o.Kind == kindView {
		return t.expandView(o)
	}
	t.touch(&t.usesTable)
	s.table = o
	return query{t.liveRows(o), o.Columns}
}

func (t *translator) tableFunction(name []string, params []ast.ScalarExpression, sc *scope) query {
	switch full := strings.Join(name, "."); {
	case len(params) == 2 && (t.engine.same(full, "sys.fn_my_permissions") || t.engine.same(full, "fn_my_permissions")):
		return t.myPermissions(t.constantText(params[0], sc), t.constantText(params[1], sc))
	case len(params) == 2 && strings.EqualFold(full, "STRING_SPLIT"):
		args, typ := t.unified(t.scalars(params, sc))
		return query{fmt.Sprintf("SELECT unnest(string_split(%s, %s)) AS c1", args[0], args[1]), []column{{Name: "value", Type: typ}}}
	default:
		t.refuse(invalidObject(objectName{Name: full}))
		return query{}
	}
}
