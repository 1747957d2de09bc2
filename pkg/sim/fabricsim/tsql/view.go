package tsql

import (
	"context"
	"slices"

	"github.com/sqlc-dev/teesql/ast"
)

// viewOf reads either statement that defines a view.
func viewOf(statement ast.Statement) *ast.CreateViewStatement {
	if n, ok := statement.(*ast.CreateOrAlterViewStatement); ok {
		return &ast.CreateViewStatement{SchemaObjectName: n.SchemaObjectName, Columns: n.Columns, SelectStatement: n.SelectStatement, ViewOptions: n.ViewOptions}
	}
	n, _ := statement.(*ast.CreateViewStatement)
	return n
}

func (r *request) createView(ctx context.Context, n *ast.CreateViewStatement, orAlter bool) error {
	t := r.translator(ctx)
	t.params = nil
	q := t.viewQuery(n)
	if t.err != nil {
		return t.err
	}
	view, err := r.claimView(ctx, n.SchemaObjectName, orAlter)
	if err != nil {
		return err
	}
	view.Columns, view.Definition, view.References = q.columns, r.text, t.references
	view.SchemaBound = slices.ContainsFunc(n.ViewOptions, func(option ast.ViewOption) bool {
		o, ok := option.(*ast.ViewStatementOption)
		return ok && o.OptionKind == "SchemaBinding"
	})
	if view.SchemaBound && t.usesStar {
		return syntaxError(1054, "Syntax '*' is not allowed in schema-bound objects.")
	}
	r.put(view)
	return nil
}

func (r *request) claimView(ctx context.Context, node *ast.SchemaObjectName, orAlter bool) (*object, error) {
	name, err := r.engine.nameOf(node)
	if err != nil {
		return nil, err
	}
	old, err := r.open(ctx, name, exclusive, kindView)
	if err != nil {
		return nil, err
	}
	if old != nil && orAlter {
		return old.clone(), nil
	}
	return r.claim(ctx, kindView, node)
}

func (t *translator) viewQuery(n *ast.CreateViewStatement) query {
	if n.SelectStatement.Into != nil {
		t.refuse(nearKeyword("INTO"))
	}
	with := t.with(n.SelectStatement.WithCtesAndXmlNamespaces)
	q := t.renamed(t.subquery(n.SelectStatement.QueryExpression, nil), n.Columns)
	q.sql = with + q.sql
	return q
}

// expandView translates a view anew at each use, since views bind by name. Its columns keep the names and positions
// that they had at its creation, whatever has become of the tables below.
func (t *translator) expandView(view *object) query {
	if t.viewDepth == maxDepth {
		t.refuse(tooDeep())
		return query{}
	}
	statements, err := parse(t.ctx, view.Definition)
	if t.refuse(err) {
		return query{}
	}
	ctes, references, usesStar := t.ctes, t.references, t.usesStar
	t.ctes = nil
	t.viewDepth++
	q := t.viewQuery(viewOf(statements[0]))
	t.viewDepth--
	t.ctes, t.references, t.usesStar = ctes, references, usesStar
	if len(q.columns) < len(view.Columns) {
		t.refuse(fail(4502, "View or function '%s' has more column names specified than columns defined.", view.name()))
		return query{}
	}
	q.columns = q.columns[:len(view.Columns)]
	for i, c := range view.Columns {
		q.columns[i].Name = c.Name
	}
	return q
}
