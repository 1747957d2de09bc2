package fabricsim

import (
	"context"
	"errors"
	"strings"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tds"
	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// connection puts the tenant's switches, hook and faults between a client and
// its session on the engine.
type connection struct {
	*tsql.Session
	server *Server
	number int
	caller claims
}

var kinds = map[tds.Kind]Kind{
	tds.Batch: Statement, tds.BulkLoad: BulkRows, tds.Begin: Begin, tds.Commit: Commit, tds.Rollback: Rollback,
}

// Serve implements tds.Session.
func (c *connection) Serve(ctx context.Context, r tds.Request, reply tsql.Sink) error {
	request := Request{Kind: kinds[r.Kind], SQL: r.SQL, ClientID: c.caller.clientID, Connection: c.number}
	ctx, end := c.begin(ctx, request)
	defer end()
	for _, p := range r.Params {
		request.Args = append(request.Args, p.Value)
	}

	var action Action
	err := c.admit(request)
	if err == nil {
		action = c.decide(ctx, request)
		err = errors.Join(action.err(), ctx.Err())
	}
	switch {
	case err != nil:
		c.abandon(ctx, r, reply, err)
	case action.LoseReply:
		return errors.Join(errDropped, c.run(ctx, r, &collector{}))
	default:
		err = c.run(ctx, r, reply)
	}
	if errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}

// begin logs a request, and lets a pause cancel it until end is called.
func (c *connection) begin(ctx context.Context, r Request) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, r)
	s.running[c.number] = cancel
	return ctx, func() {
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, c.number)
	}
}

// admit checks again, for each request, what the login checked.
func (c *connection) admit(r Request) error {
	switch switches := c.server.current(); {
	case c.server.now().After(c.caller.expires):
		return errSQLTokenExpired
	case switches.Role == NoRole:
		return errNoDatabase
	case switches.Paused:
		return sqlError(24802, "")
	case switches.Throttled && (r.Kind == Statement || r.Kind == Begin):
		return sqlError(24801, "")
	case switches.Role == Viewer:
		return refuseForViewer(r.SQL)
	}
	return nil
}

// decide asks the hook and, if that has no objection, chance.
func (c *connection) decide(ctx context.Context, r Request) Action {
	if hook := c.server.current().Hook; hook != nil {
		if action := hook(ctx, r); action != (Action{}) {
			return action
		}
	}
	faults := requestFaults
	if r.Kind == Commit {
		faults = commitFaults
	}
	fault, _ := drawFault(c.server, faults)
	return fault
}

func (c *connection) run(ctx context.Context, r tds.Request, reply tsql.Sink) error {
	switch r.Kind {
	case tds.BulkLoad:
		return c.BulkLoad(ctx, cutAt(c.server.current().BulkCopyCutsAt, r.Rows), reply)
	case tds.Begin:
		return c.Begin(ctx, reply)
	case tds.Commit:
		return c.Commit(ctx, reply)
	case tds.Rollback:
		return c.Rollback(ctx, reply)
	default:
		return c.Exec(ctx, r.SQL, r.Params, reply)
	}
}

// cutAt shortens the text in rows to limit bytes, unless that is zero.
func cutAt(limit int, next tsql.RowReader) tsql.RowReader {
	return func() ([]any, error) {
		row, err := next()
		for i, value := range row {
			if text, ok := value.(string); ok && limit > 0 && len(text) > limit {
				row[i] = strings.ToValidUTF8(text[:limit], "")
			}
		}
		return row, err
	}
}

// abandon leaves the session as if the request had failed in the engine: with
// no bulk load pending and no transaction open. The engine's own errors only
// repeat the cause, or say that there was nothing to undo.
func (c *connection) abandon(ctx context.Context, r tds.Request, reply tsql.Sink, cause error) {
	ctx = context.WithoutCancel(ctx)
	if r.Kind == tds.BulkLoad {
		_ = c.BulkLoad(ctx, func() ([]any, error) { return nil, cause }, reply)
	}
	_ = c.Rollback(ctx, reply)
}
