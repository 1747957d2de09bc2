package tsql

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sqlc-dev/teesql/ast"
)

const (
	noCount  = -1 // the row count of a statement that has none
	maxDepth = 32 // of EXEC within EXEC, and of views within views
)

// request is one batch on its way through a session.
type request struct {
	*Session
	sink   Sink
	text   string
	params map[string]expr // by folded name
	depth  int
}

func (r *request) runBatch(ctx context.Context, batch string) error {
	statements, err := parse(ctx, batch)
	if err != nil {
		return err
	}
	r.text = batch
	return r.runAll(ctx, statements)
}

// runScoped runs dynamic SQL, whose SET options end with it.
func (r *request) runScoped(ctx context.Context, batch string) error {
	defer func(saved options) { r.options = saved }(r.options)
	return r.runBatch(ctx, batch)
}

func (r *request) runAll(ctx context.Context, statements []ast.Statement) error {
	for _, statement := range statements {
		if err := r.run(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (r *request) run(ctx context.Context, statement ast.Statement) error {
	err := ctx.Err()
	if err != nil {
		return err
	}
	switch n := statement.(type) {
	case *ast.BeginEndBlockStatement:
		return r.runAll(ctx, n.StatementList.Statements)
	case *ast.IfStatement:
		return r.runIf(ctx, n)
	case *ast.ExecuteStatement:
		return r.execute(ctx, n.ExecuteSpecification.ExecutableEntity)
	case *ast.BeginTransactionStatement:
		err = r.beginExplicit(ctx, r.sink)
	case *ast.CommitTransactionStatement:
		err = r.commitExplicit(ctx, r.sink)
	case *ast.RollbackTransactionStatement:
		err = r.rollbackExplicit(r.sink)
	case *ast.PredicateSetStatement:
		err = r.setFlags(n)
	case *ast.SetCommandStatement:
		err = r.setLockTimeout(ctx, n)
	default:
		return r.complete(ctx, func() (int64, error) { return r.access(ctx, statement) })
	}
	if err != nil {
		return err
	}
	return r.sink.Done(noCount)
}

// complete runs a statement that touches the warehouse, and reports it once it has taken effect.
func (r *request) complete(ctx context.Context, work func() (int64, error)) error {
	var rows int64
	err := r.atomically(ctx, func() (err error) {
		rows, err = work()
		return err
	})
	if err != nil {
		return err
	}
	if rows != noCount {
		text := fmt.Sprintf("Statement ID: {%s} | Distributed request ID: {%s}", rand.Text(), rand.Text())
		if err := r.sink.Info(&Error{Number: 15806, Message: text}); err != nil {
			return err
		}
	}
	if r.options.noCount {
		rows = noCount
	}
	return r.sink.Done(rows)
}

// access runs the statements that have a row count, and hands the rest to define.
func (r *request) access(ctx context.Context, statement ast.Statement) (int64, error) {
	if n, ok := statement.(*ast.SelectStatement); ok && n.Into == nil {
		return r.selectRows(ctx, n)
	}
	if r.options.formatOnly {
		return noCount, nil
	}
	switch n := statement.(type) {
	case *ast.SelectStatement:
		return r.createTableAs(ctx, n.Into, n)
	case *ast.CreateTableStatement:
		if n.SelectStatement != nil && n.Definition == nil {
			return r.createTableAs(ctx, n.SchemaObjectName, n.SelectStatement)
		}
		return noCount, r.createTable(ctx, n)
	case *ast.InsertStatement:
		return r.insert(ctx, n)
	case *ast.DeleteStatement:
		return r.delete(ctx, n)
	case *ast.UpdateStatement:
		return r.update(ctx, n)
	case *ast.CopyStatement:
		return r.copyInto(ctx, n)
	case *ast.InsertBulkStatement:
		return noCount, r.insertBulk(ctx, n)
	}
	return noCount, r.define(ctx, statement)
}

func (r *request) define(ctx context.Context, statement ast.Statement) error {
	switch n := statement.(type) {
	case *ast.CreateSchemaStatement:
		return r.createUnscoped(ctx, kindSchema, n.Name.Value)
	case *ast.CreateRoleStatement:
		return r.createUnscoped(ctx, kindRole, n.Name.Value)
	case *ast.DropSchemaStatement:
		return r.dropSchema(ctx, n)
	case *ast.AlterTableAddTableElementStatement:
		return r.addColumns(ctx, n)
	case *ast.AlterTableAlterColumnStatement:
		return r.alterMask(ctx, n)
	case *ast.TruncateTableStatement:
		return r.truncate(ctx, n)
	case *ast.CreateViewStatement:
		return r.createView(ctx, n, false)
	case *ast.CreateOrAlterViewStatement:
		return r.createView(ctx, viewOf(n), true)
	case *ast.CreateFunctionStatement:
		return r.createFunction(ctx, n)
	case *ast.CreateSecurityPolicyStatement:
		return r.createPolicy(ctx, n)
	case *ast.DropTableStatement:
		return r.drop(ctx, kindTable, n.Objects, n.IsIfExists)
	case *ast.DropViewStatement:
		return r.drop(ctx, kindView, n.Objects, n.IsIfExists)
	case *ast.DropFunctionStatement:
		return r.drop(ctx, kindFunction, n.Objects, n.IsIfExists)
	case *ast.DropSecurityPolicyStatement:
		return r.drop(ctx, kindPolicy, n.Objects, n.IsIfExists)
	case *ast.GrantStatement:
		state := granted
		if n.WithGrantOption {
			state = grantable
		}
		return r.setPermissions(ctx, state, n.Permissions, n.SecurityTargetObject, n.Principals)
	case *ast.DenyStatement:
		return r.setPermissions(ctx, denied, n.Permissions, n.SecurityTargetObject, n.Principals)
	case *ast.RevokeStatement:
		return r.setPermissions(ctx, revoked, n.Permissions, n.SecurityTargetObject, n.Principals)
	}
	return unsupportedNode(statement)
}

func unsupportedNode(node any) error {
	return unsupported(strings.TrimPrefix(fmt.Sprintf("%T", node), "*ast.") + " in this position")
}

func (r *request) runIf(ctx context.Context, n *ast.IfStatement) error {
	var holds bool
	err := r.atomically(ctx, func() error {
		t := r.translator(ctx)
		query := "SELECT coalesce(" + t.condition(n.Predicate, nil) + ", false)"
		if t.err != nil {
			return t.err
		}
		if err := r.snapshot(ctx); err != nil {
			return err
		}
		return storeError(ctx, r.conn.QueryRowContext(ctx, query).Scan(&holds))
	})
	switch {
	case err != nil:
		return err
	case holds:
		return r.run(ctx, n.ThenStatement)
	case n.ElseStatement != nil:
		return r.run(ctx, n.ElseStatement)
	}
	return nil
}

func unsupportedOption(name string) error { return fail(15869, "%s is not supported for SET.", name) }

func (r *request) setFlags(n *ast.PredicateSetStatement) error {
	for option := range strings.SplitSeq(n.Options, ", ") {
		switch {
		case option == "FmtOnly":
			r.options.formatOnly = n.IsOn
		case option == "NoCount":
			r.options.noCount = n.IsOn
		case option == "XactAbort":
			return unsupportedOption("XACT_ABORT")
		case n.IsOn && (option == "AnsiNulls" || option == "QuotedIdentifier"): // always on
		default:
			return unsupportedOption(option)
		}
	}
	return nil
}

func (r *request) setLockTimeout(ctx context.Context, n *ast.SetCommandStatement) error {
	for _, command := range n.Commands {
		set, ok := command.(*ast.GeneralSetCommand)
		if !ok || set.CommandType != "LockTimeout" {
			return unsupportedOption("This option")
		}
		if variable, ok := set.Parameter.(*ast.VariableReference); ok {
			return near(variable.Name)
		}
		ms, err := strconv.Atoi(r.translator(ctx).scalar(set.Parameter, nil).text)
		if err != nil || ms < -1 || ms > math.MaxInt32 {
			return near("LOCK_TIMEOUT")
		}
		r.options.lockTimeout = time.Duration(ms) * time.Millisecond
	}
	return nil
}
