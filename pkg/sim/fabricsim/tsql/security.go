package tsql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

// grantState is the state_desc of sys.database_permissions.
type grantState string

const (
	granted   grantState = "GRANT"
	grantable grantState = "GRANT_WITH_GRANT_OPTION"
	denied    grantState = "DENY"
	revoked   grantState = ""
)

// grant is a permission on an object, or on its column with that position from 1.
type grant struct {
	Grantee    int64
	Permission string
	Column     int `json:",omitempty"`
	State      grantState
}

// predicate is a part of a security policy. It is never evaluated: queries see every row, and DELETE sees none.
type predicate struct {
	Table      int64
	Type       string
	Definition string
}

// permissionTypes gives each known permission its code in sys.database_permissions.
var permissionTypes = map[string]string{
	"SELECT": "SL", "INSERT": "IN", "UPDATE": "UP", "DELETE": "DL", "REFERENCES": "RF",
	"ALTER": "AL", "CONTROL": "CL", "VIEW DEFINITION": "VW", "UNMASK": "UMSK",
}

func (r *request) setPermissions(ctx context.Context, state grantState, permissions []*ast.Permission, on *ast.SecurityTargetObject, to []*ast.SecurityPrincipal) error {
	if r.engine.switches.Load().GrantsRefused {
		return fail(15247, "User does not have permission to perform this action.")
	}
	target, err := r.securable(ctx, on)
	if err != nil {
		return err
	}
	target = target.clone()
	c := r.catalog()
	for _, principal := range to {
		role := c.objects[publicID]
		if principal.PrincipalType != "Public" {
			role = c.find(objectName{Name: valueOf(principal.Identifier)}, kindRole)
		}
		if role == nil {
			return notFound(15151, "user", valueOf(principal.Identifier))
		}
		for _, p := range permissions {
			columns := p.Columns
			if on != nil {
				columns = slices.Concat(columns, on.Columns)
			}
			g := grant{Grantee: role.ID, Permission: strings.ToUpper(strings.Join(values(p.Identifiers), " ")), State: state}
			if err := c.apply(target, g, values(columns)); err != nil {
				return err
			}
		}
	}
	r.put(target)
	return nil
}

// apply records g for each of the columns, or for the whole target, where it replaces those on its columns.
func (c *catalog) apply(target *object, g grant, columns []string) error {
	if permissionTypes[g.Permission] == "" {
		return near(g.Permission)
	}
	set := func(g grant) {
		target.Grants = slices.DeleteFunc(target.Grants, func(old grant) bool {
			return old.Grantee == g.Grantee && old.Permission == g.Permission && (g.Column == 0 || old.Column == g.Column)
		})
		if g.State != revoked {
			target.Grants = append(target.Grants, g)
		}
	}
	if len(columns) == 0 {
		set(g)
	}
	for _, name := range columns {
		if g.Column = c.columnIndex(target.Columns, name) + 1; g.Column == 0 {
			return fail(4615, "Invalid column name '%s'.", name)
		}
		set(g)
	}
	return nil
}

func (r *request) securable(ctx context.Context, on *ast.SecurityTargetObject) (*object, error) {
	if on == nil {
		return r.open(ctx, objectName{}, exclusive, kindDatabase)
	}
	parts := values(on.ObjectName.MultiPartIdentifier.Identifiers)
	name, kinds := objectName{Name: strings.Join(parts, ".")}, []objectKind{kindSchema}
	switch on.ObjectKind {
	case "Schema":
	case "Object", "NotSpecified":
		var err error
		if name, err = r.engine.qualify(parts); err != nil {
			return nil, err
		}
		kinds = schemaScoped
	default:
		return nil, unsupported("A permission on a " + on.ObjectKind)
	}
	o, err := r.open(ctx, name, exclusive, kinds...)
	if err == nil && o == nil {
		err = notFound(15151, "object", name)
	}
	return o, err
}

// CanRead reports whether a member of role, with no other access, could read any column of a table.
func (e *Engine) CanRead(role, schema, table string) (bool, error) {
	c := e.committed.Load()
	member, o := c.find(objectName{Name: role}, kindRole), c.find(objectName{schema, table}, kindTable, kindView)
	if member == nil {
		return false, notFound(15151, "role", role)
	}
	if o == nil {
		return false, invalidObject(objectName{schema, table})
	}
	access := func(grants []grant, column int) (allow, deny bool) {
		for _, g := range grants {
			if g.Column == column && (g.Grantee == member.ID || g.Grantee == publicID) && (g.Permission == "SELECT" || g.Permission == "CONTROL") {
				allow, deny = allow || g.State != denied, deny || g.State == denied
			}
		}
		return allow, deny
	}
	allowAbove, denyAbove := access(slices.Concat(c.objects[databaseID].Grants, c.schema(schema).Grants), 0)
	allowTable, denyTable := access(o.Grants, 0)
	for i := range o.Columns {
		// As in SQL Server, a grant on a column outranks a deny on its table.
		if allow, deny := access(o.Grants, i+1); !deny && !denyAbove && (allow || !denyTable && (allowTable || allowAbove)) {
			return true, nil
		}
	}
	return false, nil
}

func (r *request) alterMask(ctx context.Context, n *ast.AlterTableAlterColumnStatement) error {
	t, mask := r.translator(ctx), ""
	switch n.AlterTableAlterColumnOption {
	case "AddMaskingFunction":
		mask = t.constantText(n.MaskingFunction, nil)
	case "DropMaskingFunction":
	default:
		return unsupported("This form of ALTER COLUMN")
	}
	table, err := r.openTable(ctx, n.SchemaObjectName, exclusive)
	if t.refuse(err) {
		return t.err
	}
	i := r.catalog().columnIndex(table.Columns, n.ColumnIdentifier.Value)
	if i < 0 {
		return fail(4924, "ALTER TABLE ALTER COLUMN failed because column '%s' does not exist in table '%s'.", n.ColumnIdentifier.Value, table.Name)
	}
	table = table.clone()
	table.Columns[i].Mask = mask
	r.put(table)
	return nil
}

// createFunction records an inline function for a security policy to name. It cannot be called.
func (r *request) createFunction(ctx context.Context, n *ast.CreateFunctionStatement) error {
	function, err := r.claim(ctx, kindFunction, n.Name)
	if err != nil {
		return err
	}
	r.put(function)
	return nil
}

func (r *request) createPolicy(ctx context.Context, n *ast.CreateSecurityPolicyStatement) error {
	policy, err := r.claim(ctx, kindPolicy, n.Name)
	if err != nil {
		return err
	}
	policy.SchemaBound = true
	for _, option := range n.SecurityPolicyOptions {
		policy.Disabled = policy.Disabled || option.OptionKind == "State" && option.OptionState == "Off"
	}
	for _, action := range n.SecurityPredicateActions {
		if err := r.addPredicate(ctx, policy, action); err != nil {
			return err
		}
	}
	r.put(policy)
	return nil
}

func (r *request) addPredicate(ctx context.Context, policy *object, action *ast.SecurityPredicateAction) error {
	target, ok := action.FunctionCall.CallTarget.(*ast.MultiPartIdentifierCallTarget)
	if !ok || action.SecurityPredicateType != "Filter" {
		return unsupported("A predicate other than a filter with a two-part function name")
	}
	name := objectName{strings.Join(values(target.MultiPartIdentifier.Identifiers), "."), action.FunctionCall.FunctionName.Value}
	function, err := r.open(ctx, name, shared, kindFunction)
	if err != nil {
		return err
	}
	if function == nil {
		return invalidObject(name)
	}
	table, err := r.openTable(ctx, action.TargetObjectName, exclusive)
	if err != nil {
		return err
	}
	t := r.translator(ctx)
	var args []string
	for _, p := range action.FunctionCall.Parameters {
		args = append(args, bracket(t.scalar(p, &scope{sources: []*source{{columns: table.Columns}}}).name))
	}
	definition := fmt.Sprintf("(%s.%s(%s))", bracket(function.Schema), bracket(function.Name), strings.Join(args, ","))
	policy.Predicates = append(policy.Predicates, predicate{table.ID, "FILTER", definition})
	policy.References = append(policy.References, table.name(), function.name())
	return t.err
}

// filtered reports whether a policy is in force on a table. A filter binds even the table's owner, but not TRUNCATE.
func (c *catalog) filtered(table *object) bool {
	return slices.ContainsFunc(c.all(kindPolicy), func(policy *object) bool {
		return !policy.Disabled && slices.ContainsFunc(policy.Predicates, func(p predicate) bool { return p.Table == table.ID })
	})
}

func bracket(name string) string { return "[" + strings.ReplaceAll(name, "]", "]]") + "]" }
