package fabricsim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

// Requests returns the SQL requests received over the wire so far, in order,
// including those that were refused or dropped.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

// Statements returns the text of the Statements among Requests.
func (s *Server) Statements() []string {
	var texts []string
	for _, r := range s.Requests() {
		if r.Kind == Statement {
			texts = append(texts, r.SQL)
		}
	}
	return texts
}

// Files returns the files now in OneLake, as workspace/item/Files/....
func (s *Server) Files() ([]string, error) {
	var names []string
	err := s.lake.walk(".", true, func(name string, info fs.FileInfo) {
		if !info.IsDir() {
			names = append(names, name)
		}
	})
	return names, err
}

// Lakehouses returns the names of the workspace's Lakehouses.
func (s *Server) Lakehouses() []string {
	var names []string
	for _, it := range s.itemsOfType(s.WorkspaceID, lakehouseType) {
		names = append(names, it.DisplayName)
	}
	return names
}

// Faults returns how many faults have been drawn at Switches.FaultRate.
func (s *Server) Faults() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.faults
}

// SQLTime returns the time spent executing SQL, summed over connections and
// without waits for locks.
func (s *Server) SQLTime() time.Duration { return s.engine.Busy() }

// CanRead reports whether a member of role, with no other access, could read
// any column of a table.
func (s *Server) CanRead(role, schema, table string) (bool, error) {
	return s.engine.CanRead(role, schema, table)
}

// Query runs a batch in an Admin session of its own.
func (s *Server) Query(ctx context.Context, batch string, args ...any) ([][]any, error) {
	admin, err := s.Admin(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := admin.Query(ctx, batch, args...)
	return rows, errors.Join(err, admin.Close())
}

// Admin is a session on the warehouse that bypasses the wire, and with it the
// login, the log, the Hook and the faults. It can hold a transaction open.
// GrantsRefused and GrantsInvisible bind it too, so grant before setting them.
type Admin struct{ session *tsql.Session }

// Admin opens a session, which must be closed before the Server is.
func (s *Server) Admin(ctx context.Context) (*Admin, error) {
	session, err := s.engine.NewSession(ctx, "admin")
	if err != nil {
		return nil, err
	}
	return &Admin{session}, nil
}

// Query runs a batch with args as @p1, @p2 and so on, and returns the rows of
// all its results. See [tsql.Param] and [tsql.Kind] for the Go types.
func (a *Admin) Query(ctx context.Context, batch string, args ...any) ([][]any, error) {
	params := make([]tsql.Param, len(args))
	for i, arg := range args {
		if n, ok := arg.(int); ok {
			arg = int64(n)
		}
		params[i] = tsql.Param{Name: fmt.Sprint("@p", i+1), Value: arg}
	}
	var result collector
	err := a.session.Exec(ctx, batch, params, &result)
	return result.rows, err
}

// Close rolls back any open transaction and ends the session.
func (a *Admin) Close() error { return a.session.Close() }

// collector is a sink that keeps the rows and ignores the rest.
type collector struct{ rows [][]any }

func (c *collector) Row(values []any) error {
	c.rows = append(c.rows, slices.Clone(values))
	return nil
}

func (*collector) Columns([]tsql.Column) error             { return nil }
func (*collector) Done(int64) error                        { return nil }
func (*collector) Info(*tsql.Error) error                  { return nil }
func (*collector) Transaction(tsql.TxChange, uint64) error { return nil }
