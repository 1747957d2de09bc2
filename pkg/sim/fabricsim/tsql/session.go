package tsql

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"
)

// maxParams is SQL Server's 2,100, less the two that sp_executesql takes for itself.
const maxParams = 2098

// Session is one connection. It serves one request at a time.
type Session struct {
	engine    *Engine
	principal string
	conn      *sql.Conn
	options   options
	tx        *transaction
	bulk      *bulkTarget   // announced by INSERT BULK
	waited    time.Duration // for locks, in this request
}

// options are what SET changes.
type options struct {
	lockTimeout time.Duration
	formatOnly  bool
	noCount     bool
}

var defaultOptions = options{lockTimeout: -time.Millisecond}

// NewSession opens a session for a principal.
func (e *Engine) NewSession(ctx context.Context, principal string) (*Session, error) {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return &Session{engine: e, principal: principal, conn: conn, options: defaultOptions}, nil
}

// Exec runs a batch and stops at the first failure, which it returns: an *Error for the client, the context's error
// after a cancellation, or the sink's own. Any failure rolls back an open transaction, and tells the sink so.
// A call of sp_executesql is the caller's to unwrap.
func (s *Session) Exec(ctx context.Context, batch string, params []Param, sink Sink) error {
	return s.serve(sink, func() error {
		s.bulk = nil
		if len(params) > maxParams {
			return fail(8003, "The incoming request has too many parameters. The server supports a maximum of 2100 parameters. "+
				"Reduce the number of parameters and resend the request.")
		}
		r := &request{Session: s, sink: sink, params: make(map[string]expr, len(params))}
		for _, p := range params {
			value, err := constant(p.Value)
			if err != nil {
				return err
			}
			r.params[s.engine.fold("@"+strings.TrimPrefix(p.Name, "@"))] = value
		}
		if len(params) > 0 {
			return r.runScoped(ctx, batch)
		}
		return r.runBatch(ctx, batch)
	})
}

// Begin serves a transaction-manager request. Like Commit and Rollback, it calls only sink.Transaction, and fails as Exec does.
func (s *Session) Begin(ctx context.Context, sink Sink) error {
	return s.serve(sink, func() error { return s.beginExplicit(ctx, sink) })
}

// Commit commits the open transaction.
func (s *Session) Commit(ctx context.Context, sink Sink) error {
	return s.serve(sink, func() error { return s.commitExplicit(ctx, sink) })
}

// Rollback rolls back the open transaction.
func (s *Session) Rollback(_ context.Context, sink Sink) error {
	return s.serve(sink, func() error { return s.rollbackExplicit(sink) })
}

// Reset rolls back any transaction and clears the SET options.
func (s *Session) Reset() error {
	s.options, s.bulk = defaultOptions, nil
	return s.end()
}

// Close rolls back any transaction and ends the session.
func (s *Session) Close() error { return errors.Join(s.end(), s.conn.Close()) }

// serve times a request, and rolls back if it fails.
func (s *Session) serve(sink Sink, work func() error) error {
	s.waited = 0
	defer func(began time.Time) { s.engine.busy.Add(int64(time.Since(began) - s.waited)) }(time.Now())
	if err := work(); err != nil {
		return s.abort(err, sink)
	}
	return nil
}

// atomically runs work in the open transaction, or else in one of its own.
func (s *Session) atomically(ctx context.Context, work func() error) error {
	if s.tx != nil {
		return work()
	}
	s.tx = newTransaction(0)
	if err := work(); err != nil {
		return err
	}
	return s.commit(ctx)
}

func (s *Session) beginExplicit(ctx context.Context, sink Sink) error {
	if s.tx != nil {
		return unsupported("A nested transaction")
	}
	s.tx = newTransaction(s.engine.lastTx.Add(1))
	if err := sink.Transaction(TxBegin, s.tx.id); err != nil {
		return err
	}
	return s.snapshot(ctx)
}

func (s *Session) commitExplicit(ctx context.Context, sink Sink) error {
	if s.tx == nil {
		return fail(3902, "The COMMIT TRANSACTION request has no corresponding BEGIN TRANSACTION.")
	}
	id := s.tx.id
	if err := s.commit(ctx); err != nil {
		return err
	}
	return sink.Transaction(TxCommit, id)
}

func (s *Session) rollbackExplicit(sink Sink) error {
	if s.tx == nil {
		return fail(3903, "The ROLLBACK TRANSACTION request has no corresponding BEGIN TRANSACTION.")
	}
	return s.abort(nil, sink)
}
