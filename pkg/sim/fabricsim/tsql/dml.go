package tsql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

const (
	maxValuesRows = 1000
	// maxValueBytes is the smaller reading of Fabric's "16 MB".
	maxValueBytes = 16_000_000
)

func allColumns(table *object) []int {
	positions := make([]int, len(table.Columns))
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// positions finds the named columns of a table; no names stand for all.
func (t *translator) positions(table *object, names []string) []int {
	if len(names) == 0 {
		return allColumns(table)
	}
	c := t.catalog()
	var positions []int
	for _, name := range names {
		switch i := c.columnIndex(table.Columns, name); {
		case i < 0:
			t.refuse(invalidColumn(name))
		case slices.Contains(positions, i):
			t.refuse(fail(264, "The column name '%s' is specified more than once.", name))
		default:
			positions = append(positions, i)
		}
	}
	return positions
}

func lastName(n *ast.ColumnReferenceExpression) string {
	if n.MultiPartIdentifier == nil {
		return "*"
	}
	ids := n.MultiPartIdentifier.Identifiers
	return valueOf(ids[len(ids)-1])
}

func (r *request) insert(ctx context.Context, n *ast.InsertStatement) (int64, error) {
	spec := n.InsertSpecification
	target, ok := spec.Target.(*ast.NamedTableReference)
	if !ok || target.Alias != nil {
		return 0, unsupportedNode(spec.Target)
	}
	table, err := r.openTable(ctx, target.SchemaObject, shared)
	if err != nil {
		return 0, err
	}
	t := r.translator(ctx)
	t.touch(&t.usesTable)
	var names []string
	for _, c := range spec.Columns {
		names = append(names, lastName(c))
	}
	positions := t.positions(table, names)
	with := t.with(n.WithCtesAndXmlNamespaces)
	var q query
	switch source := spec.InsertSource.(type) {
	case *ast.ValuesInsertSource:
		if len(source.RowValues) > maxValuesRows {
			return 0, syntaxError(10738, "The number of row value expressions in the INSERT statement exceeds the maximum allowed number of 1000 row values.")
		}
		q = t.valuesQuery(source.RowValues, nil)
	case *ast.SelectInsertSource:
		q = t.query(source.Select, nil)
	}
	q.sql = with + q.sql
	return t.insertQuery(table, positions, q)
}

// insertQuery puts the rows of q into those columns of a table.
func (t *translator) insertQuery(table *object, positions []int, q query) (int64, error) {
	statement := t.insertSQL(table, positions, q)
	if t.err != nil {
		return 0, t.err
	}
	return t.store(t.ctx, statement)
}

func (t *translator) insertSQL(table *object, positions []int, q query) string {
	if len(q.columns) != len(positions) {
		t.refuse(fail(213, "Column name or number of supplied values does not match table definition."))
		return ""
	}
	row := make([]expr, len(table.Columns))
	for i, position := range positions {
		row[position] = q.column("s", i)
	}
	checked := make([]string, len(row))
	for i, value := range row {
		checked[i] = t.assign(value, table, table.Columns[i])
	}
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM (%s) s", table.storage(), strings.Join(checked, ", "), q.sql)
}

// assign converts a value for a column, and fails the statement if it does not fit.
func (t *translator) assign(value expr, table *object, c column) string {
	sql := t.convert(value, c.Type, false).sql
	fullName := t.engine.cfg.Name + "." + table.name().String()
	size := map[Kind]string{VarChar: "strlen", VarBinary: "octet_length"}[c.Type.Kind]
	var checks string
	if c.NotNull {
		message := fmt.Sprintf("Cannot insert the value NULL into column '%s', table '%s'; column does not allow nulls.", c.Name, fullName)
		checks = fmt.Sprintf(" WHEN %s IS NULL THEN %s", sql, raise(515, quote(message)))
	}
	switch {
	case size == "":
	case c.Type.Length == Max: // Fabric does not name the column
		checks += fmt.Sprintf(" WHEN %s(%s) > %d THEN %s", size, sql, maxValueBytes, raise(8152, "'String or binary data would be truncated.'"))
	default:
		message := quote(fmt.Sprintf("String or binary data would be truncated in table '%s', column '%s'. Truncated value: '", fullName, c.Name))
		message += fmt.Sprintf(" || left(CAST(%s AS VARCHAR), 100) || '''.'", sql)
		checks += fmt.Sprintf(" WHEN %s(%s) > %d THEN %s", size, sql, c.Type.Length, raise(2628, message))
	}
	if checks == "" {
		return c.Type.pad(sql)
	}
	return "CASE" + checks + " ELSE " + c.Type.pad(sql) + " END"
}

// bury deletes the rows whose ids a query gives in its column rid.
func (s *Session) bury(ctx context.Context, table *object, rows string) (int64, error) {
	s.tx.rewritten[table.ID] = table
	return s.store(ctx, fmt.Sprintf("INSERT INTO tombstones SELECT %d, rid FROM (%s)", table.ID, rows))
}

// liveRows is a table without the rows that the transaction has deleted.
func (s *Session) liveRows(table *object) string {
	if s.tx.rewritten[table.ID] == nil {
		return table.storage()
	}
	return fmt.Sprintf("(SELECT rowid AS rowid, * FROM %s WHERE rowid NOT IN (SELECT rid FROM tombstones WHERE tbl = %d))", table.storage(), table.ID)
}

// rewrite is the rows that a DELETE or an UPDATE applies to.
type rewrite struct {
	target *source
	scope  *scope
	with   string
	from   string // with its WHERE
}

// selectSQL selects each row's id as rid, and more. A join may match a row many times, and it counts once.
func (w rewrite) selectSQL(more string) string {
	distinct := ""
	if len(w.scope.sources) > 1 {
		distinct = "DISTINCT ON (rid) "
	}
	return fmt.Sprintf("%sSELECT %s%s.rowid AS rid%s FROM %s", w.with, distinct, w.target.alias, more, w.from)
}

func (t *translator) rewrite(with *ast.WithCtesAndXmlNamespaces, target ast.TableReference, from *ast.FromClause, where *ast.WhereClause) rewrite {
	t.refuse(t.checkWritable())
	w := rewrite{scope: &scope{}, with: t.with(with)}
	named, ok := target.(*ast.NamedTableReference)
	if !ok || named.Alias != nil {
		t.refuse(syntaxError(102, "Incorrect syntax: the target of DELETE or UPDATE takes an alias only in a FROM clause."))
		return w
	}
	tables := t.fromList(from, w.scope)
	name, err := t.engine.nameOf(named.SchemaObject)
	t.refuse(err)
	for _, s := range w.scope.sources {
		if t.answersTo(s, values(named.SchemaObject.Identifiers)) || w.target == nil && s.table != nil && t.catalog().same(s.table.name(), name) {
			w.target = s
		}
	}
	if w.target == nil {
		tables = append(tables, t.tableReference(target, w.scope, nil))
		w.target = w.scope.sources[len(w.scope.sources)-1]
	}
	if w.target.table == nil {
		t.refuse(unsupported("Changing anything but a table"))
	}
	w.from = strings.Join(tables, ", ") + t.where(where, w.scope)
	return w
}

func (r *request) delete(ctx context.Context, n *ast.DeleteStatement) (int64, error) {
	t, spec := r.translator(ctx), n.DeleteSpecification
	w := t.rewrite(n.WithCtesAndXmlNamespaces, spec.Target, spec.FromClause, spec.WhereClause)
	if t.err != nil {
		return 0, t.err
	}
	if r.catalog().filtered(w.target.table) {
		return 0, nil
	}
	return r.bury(ctx, w.target.table, w.selectSQL(""))
}

// update deletes the old rows and inserts new ones, as Fabric does.
func (r *request) update(ctx context.Context, n *ast.UpdateStatement) (int64, error) {
	t, spec := r.translator(ctx), n.UpdateSpecification
	w := t.rewrite(n.WithCtesAndXmlNamespaces, spec.Target, spec.FromClause, spec.WhereClause)
	if t.err != nil {
		return 0, t.err
	}
	table := w.target.table
	var names []string
	var assigned []expr
	for _, clause := range spec.SetClauses {
		set, ok := clause.(*ast.AssignmentSetClause)
		if !ok || set.AssignmentKind != "Equals" {
			return 0, unsupported("A compound assignment")
		}
		names, assigned = append(names, lastName(set.Column)), append(assigned, t.scalar(set.NewValue, w.scope))
	}
	row := w.target.all()
	for i, position := range t.positions(table, names) {
		row[position] = assigned[i]
	}
	if t.err != nil {
		return 0, t.err
	}
	list, columns := selectList(row)
	if _, err := r.store(ctx, "CREATE TEMP TABLE updated AS "+w.selectSQL(", "+list)); err != nil {
		return 0, err
	}
	if _, err := r.bury(ctx, table, "FROM updated"); err != nil {
		return 0, err
	}
	rows, err := t.insertQuery(table, allColumns(table), query{"FROM updated", columns})
	if err != nil {
		return 0, err
	}
	_, err = r.store(ctx, "DROP TABLE updated")
	return rows, err
}
