package tsql

import (
	"context"
	"slices"
	"strings"

	"github.com/sqlc-dev/teesql/ast"
)

func (r *request) execute(ctx context.Context, entity ast.ExecutableEntity) error {
	switch n := entity.(type) {
	case *ast.ExecutableStringList:
		var batch strings.Builder
		for _, part := range n.Strings {
			text, err := r.argument(ctx, part)
			if err != nil {
				return err
			}
			batch.WriteString(text)
		}
		if r.depth == maxDepth {
			return tooDeep()
		}
		inner := &request{Session: r.Session, sink: r.sink, depth: r.depth + 1}
		return inner.runScoped(ctx, batch.String())
	case *ast.ExecutableProcedureReference:
		return r.complete(ctx, func() (int64, error) { return noCount, r.call(ctx, n) })
	}
	return unsupportedNode(entity)
}

func tooDeep() error {
	return fail(217, "Maximum stored procedure, function, trigger, or view nesting level exceeded (limit %d).", maxDepth)
}

func (r *request) call(ctx context.Context, n *ast.ExecutableProcedureReference) error {
	name, err := r.engine.nameOf(n.ProcedureReference.ProcedureReference.Name)
	if err != nil {
		return err
	}
	if !r.engine.same(name.Name, "sp_rename") || !r.engine.same(name.Schema, "sys") && !r.engine.same(name.Schema, "dbo") {
		return fail(2812, "Could not find stored procedure '%s'.", name.Name)
	}
	names := []string{"@objname", "@newname", "@objtype"}
	args := make([]string, len(names))
	for i, p := range n.Parameters {
		if p.Variable != nil {
			i = slices.Index(names, r.engine.fold(p.Variable.Name))
		}
		if i < 0 || i >= len(args) {
			return fail(8144, "Procedure or function sp_rename has too many arguments specified.")
		}
		if args[i], err = r.argument(ctx, p.ParameterValue); err != nil {
			return err
		}
	}
	return r.rename(ctx, args[0], args[1], args[2])
}

// argument reads a string literal or a parameter. EXEC takes no expressions.
func (r *request) argument(ctx context.Context, node ast.ScalarExpression) (string, error) {
	switch node.(type) {
	case *ast.StringLiteral, *ast.VariableReference:
		t := r.translator(ctx)
		value := t.scalar(node, nil)
		return value.text, t.err
	}
	return "", syntaxError(102, "Incorrect syntax: an argument of EXEC must be a string or a variable.")
}

// rename is sp_rename. It takes the new name literally, with any brackets and dots.
func (r *request) rename(ctx context.Context, from, to, objectType string) error {
	if objectType != "" && !strings.EqualFold(objectType, "OBJECT") {
		return unsupported("sp_rename of a " + objectType)
	}
	var o *object
	if name, ok := r.engine.nameInText(from); ok {
		var err error
		if o, err = r.open(ctx, name, exclusive, schemaScoped...); err != nil {
			return err
		}
	}
	switch {
	case o == nil && objectType == "":
		return &Error{15225, 11, "No item by the name of '" + from + "' could be found in the current database '" +
			r.engine.cfg.Name + "', given that @itemtype was input as '(null)'."}
	case o == nil:
		return &Error{15248, 11, "Either the parameter @objname is ambiguous or the claimed @objtype (OBJECT) is wrong."}
	case to == "" || utf16Length(to) > maxNameLength:
		return fail(15004, "The new name must have between 1 and %d characters.", maxNameLength)
	case r.catalog().binder(o) != nil:
		return fail(15336, "Object '%s' cannot be renamed because the object participates in enforced dependencies.", from)
	}
	if err := checkStorageName(to); err != nil {
		return err
	}
	taken, err := r.open(ctx, objectName{o.Schema, to}, exclusive, schemaScoped...)
	if err != nil {
		return err
	}
	if taken != nil && taken != o {
		return &Error{15335, 11, "Error: The new name '" + to + "' is already in use as a object name and would cause a duplicate that is not permitted."}
	}
	o = o.clone()
	o.Name = to
	r.put(o)
	return r.sink.Info(&Error{15477, 10, "Caution: Changing any part of an object name could break scripts and stored procedures."})
}
