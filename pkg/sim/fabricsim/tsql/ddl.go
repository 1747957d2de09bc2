package tsql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

const maxColumns = 1024

// checkStorageName holds a schema or table to the rules for a folder in OneLake.
func checkStorageName(name string) error {
	if strings.ContainsAny(name, `/\`) || strings.HasSuffix(name, ".") {
		return fail(24735, `The name '%s' is not supported: it may not contain / or \, or end with a period.`, name)
	}
	if strings.HasPrefix(name, "#") {
		return unsupported("A temporary table")
	}
	return nil
}

func (r *request) checkWritable() error {
	if r.engine.cfg.ReadOnly {
		return &Error{368, 14, "The external policy action 'Microsoft.Sql/Sqlservers/Databases/Schemas/Tables/Write' was denied on the requested resource."}
	}
	return nil
}

// createUnscoped creates a schema or a role.
func (r *request) createUnscoped(ctx context.Context, kind objectKind, name string) error {
	if _, err := r.lock(ctx, objectName{Name: name}, exclusive); err != nil {
		return err
	}
	taken := r.catalog().find(objectName{Name: name}, kind) != nil
	switch err := checkStorageName(name); {
	case kind == kindSchema && err != nil:
		return err
	case kind == kindSchema && taken:
		return nameTaken(name)
	case taken:
		return fail(15023, "User, group, or role '%s' already exists in the current database.", name)
	}
	r.put(&object{ID: r.engine.lastID.Add(1), Kind: kind, Name: name})
	return nil
}

func (r *request) dropSchema(ctx context.Context, n *ast.DropSchemaStatement) error {
	name := strings.Join(values(n.Schema.Identifiers), ".")
	schema, err := r.open(ctx, objectName{Name: name}, exclusive, kindSchema)
	switch {
	case err != nil || schema == nil && n.IsIfExists:
		return err
	case schema == nil || schema.ID < firstUserID:
		return fail(15151, "Cannot drop the schema '%s', because it does not exist or you do not have permission.", name)
	}
	for _, o := range r.catalog().all(schemaScoped...) {
		if o.Schema == schema.Name {
			return fail(3729, "Cannot drop schema '%s' because it is being referenced by object '%s'.", name, o.Name)
		}
	}
	r.tx.changes[schema.ID] = nil
	return nil
}

// claim locks a free name and returns a new object with it, for the caller to fill in and put.
func (r *request) claim(ctx context.Context, kind objectKind, node *ast.SchemaObjectName) (*object, error) {
	name, err := r.engine.nameOf(node)
	if err != nil {
		return nil, err
	}
	if err := checkStorageName(name.Name); err != nil {
		return nil, err
	}
	if _, err := r.lock(ctx, objectName{Name: name.Schema}, shared); err != nil {
		return nil, err
	}
	schema := r.catalog().schema(name.Schema)
	if schema == nil || schema.ID != dboID && schema.ID < firstUserID {
		return nil, fail(2760, "The specified schema name \"%s\" either does not exist or you do not have permission to use it.", name.Schema)
	}
	taken, err := r.open(ctx, name, exclusive, schemaScoped...)
	if err != nil {
		return nil, err
	}
	if taken != nil {
		return nil, nameTaken(name.Name)
	}
	return &object{ID: r.engine.lastID.Add(1), Kind: kind, Schema: schema.Name, Name: name.Name}, nil
}

// openTable locks a table that the statement is about to change.
func (r *request) openTable(ctx context.Context, node *ast.SchemaObjectName, mode lockMode) (*object, error) {
	name, err := r.engine.nameOf(node)
	if err != nil {
		return nil, err
	}
	if err := r.checkWritable(); err != nil {
		return nil, err
	}
	table, err := r.open(ctx, name, mode, kindTable)
	switch {
	case err != nil || table != nil:
		return table, err
	case mode == exclusive:
		return nil, notFound(4902, "object", name)
	}
	return nil, invalidObject(name)
}

func (r *request) createTable(ctx context.Context, n *ast.CreateTableStatement) error {
	if n.Definition == nil || n.SelectStatement != nil {
		return syntaxError(102, "Incorrect syntax: CREATE TABLE takes either column definitions or AS SELECT.")
	}
	columns, err := r.columnsOf(ctx, n.Definition)
	if err != nil {
		return err
	}
	_, err = r.newTable(ctx, n.SchemaObjectName, columns)
	return err
}

func (r *request) createTableAs(ctx context.Context, name *ast.SchemaObjectName, n *ast.SelectStatement) (int64, error) {
	t := r.translator(ctx)
	t.touch(&t.usesTable)
	t.params = nil // CTAS takes no variables
	q := t.selectStatement(n)
	if t.err != nil {
		return 0, t.err
	}
	table, err := r.newTable(ctx, name, q.columns)
	if err != nil {
		return 0, err
	}
	return t.insertQuery(table, allColumns(table), q)
}

func (r *request) newTable(ctx context.Context, name *ast.SchemaObjectName, columns []column) (*object, error) {
	if err := r.checkWritable(); err != nil {
		return nil, err
	}
	table, err := r.claim(ctx, kindTable, name)
	if err != nil {
		return nil, err
	}
	definitions, err := r.extend(table, columns)
	if err != nil {
		return nil, err
	}
	_, err = r.store(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", table.storage(), strings.Join(definitions, ", ")))
	return table, err
}

// extend adds columns to a table in the catalog, and returns their definitions for DuckDB.
func (r *request) extend(table *object, columns []column) ([]string, error) {
	var definitions []string
	for _, c := range columns {
		if len(table.Columns) == maxColumns {
			return nil, fail(1702, "CREATE TABLE failed because column '%s' in table '%s' exceeds the maximum of %d columns.", c.Name, table.Name, maxColumns)
		}
		if c.Type.Kind == 0 {
			c.Type = intType
		}
		if err := c.checkStorable(); err != nil {
			return nil, err
		}
		table.Columns = append(table.Columns, c)
		definitions = append(definitions, fmt.Sprintf("c%d %s", len(table.Columns), c.Type.storage()))
	}
	r.put(table)
	return definitions, r.checkColumnNames(table.Columns)
}

func (r *request) checkColumnNames(columns []column) error {
	seen := map[string]bool{}
	for _, c := range columns {
		switch name := r.engine.fold(c.Name); {
		case name == "":
			return syntaxError(1038, "An object or column name is missing or empty. Verify that each column has a name.")
		case seen[name]:
			return fail(2705, "Column names in each table must be unique. Column name '%s' is specified more than once.", c.Name)
		default:
			seen[name] = true
		}
	}
	return nil
}

func (r *request) columnsOf(ctx context.Context, definition *ast.TableDefinition) ([]column, error) {
	t := r.translator(ctx)
	var columns []column
	for _, d := range definition.ColumnDefinitions {
		c := column{Name: d.ColumnIdentifier.Value, Type: t.collated(t.dataType(d.DataType, 1), d.Collation)}
		for _, constraint := range d.Constraints {
			if n, ok := constraint.(*ast.NullableConstraintDefinition); ok {
				c.NotNull = !n.Nullable
			}
		}
		if d.IsMasked {
			c.Mask = t.constantText(d.MaskingFunction, nil)
		}
		columns = append(columns, c)
	}
	return columns, t.err
}

func (r *request) addColumns(ctx context.Context, n *ast.AlterTableAddTableElementStatement) error {
	columns, err := r.columnsOf(ctx, n.Definition)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(columns, func(c column) bool { return c.NotNull }) {
		return fail(4901, "ALTER TABLE only allows columns to be added that can contain nulls.")
	}
	table, err := r.openTable(ctx, n.SchemaObjectName, exclusive)
	if err != nil {
		return err
	}
	definitions, err := r.extend(table.clone(), columns)
	if err != nil {
		return err
	}
	alter := "ALTER TABLE " + table.storage() + " ADD COLUMN "
	_, err = r.store(ctx, alter+strings.Join(definitions, "; "+alter))
	return err
}

func (r *request) truncate(ctx context.Context, n *ast.TruncateTableStatement) error {
	table, err := r.openTable(ctx, n.TableName, exclusive)
	if err != nil {
		return err
	}
	r.put(table.clone())
	_, err = r.bury(ctx, table, "SELECT rowid AS rid FROM "+table.storage())
	return err
}

var kindNames = map[objectKind]string{kindTable: "table", kindView: "view", kindFunction: "function", kindPolicy: "security policy"}

func (r *request) drop(ctx context.Context, kind objectKind, names []*ast.SchemaObjectName, ifExists bool) error {
	for _, node := range names {
		name, err := r.engine.nameOf(node)
		if err != nil {
			return err
		}
		o, err := r.open(ctx, name, exclusive, schemaScoped...)
		switch {
		case err != nil:
			return err
		case o == nil && ifExists:
			continue
		case o == nil:
			return &Error{3701, 11, fmt.Sprintf("Cannot drop the %s '%s', because it does not exist or you do not have permission.", kindNames[kind], name)}
		case o.Kind != kind:
			return fail(3705, "Cannot drop '%s' as a %s because it is a %s.", name, kindNames[kind], kindNames[o.Kind])
		}
		if binder := r.catalog().binder(o); binder != nil {
			return fail(3729, "Cannot DROP %s '%s' because it is being referenced by object '%s'.", strings.ToUpper(kindNames[kind]), name, binder.Name)
		}
		r.tx.changes[o.ID] = nil
		if kind == kindTable {
			r.tx.dropped = append(r.tx.dropped, o)
		}
	}
	return nil
}
