package warehouse

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/table"
)

// Step is one thing that a destination must allow. Try returns what it found.
type Step struct {
	Name string
	Try  func(context.Context) (string, error)
}

// Checker is an Engine that can tell the causes of a failed connection apart.
type Checker interface {
	// Steps returns what has to work before any table is made, in order.
	// One of them calls login.
	Steps(login func(context.Context) error) []Step
	// Fallback says why a run did not take the fastest load path, if it did not.
	Fallback(runID string) string
}

// Check tries all that a sync does, in a scratch schema that it then drops. It
// reports each step, and stops after the first that fails.
func (w *Warehouse) Check(ctx context.Context, report func(step, found string, err error)) {
	try := func(ctx context.Context, steps ...Step) bool {
		for _, step := range steps {
			found, err := step.Try(ctx)
			if report(step.Name, found, err); err != nil {
				return false
			}
		}
		return true
	}
	if checker, ok := w.engine.(Checker); ok && !try(ctx, checker.Steps(w.login)...) {
		return
	}
	id := strings.ToLower(rand.Text()[:12])
	t := &trial{w: w, run: Run{Sync: "check", ID: id}, target: Target{Table: table.Table{
		ID:      table.ID{Schema: "hubweave_check_" + id, Name: "TRIAL"},
		Columns: slices.Clone(trialColumns),
	}}}
	if !try(ctx, Step{"create schema", t.createSchema}) {
		return
	}
	try(ctx, Step{"create table", t.stage}, Step{"load", t.load}, Step{"rename", t.publish},
		Step{"replace", t.again}, Step{"add a column and replace rows", t.widen})

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	try(ctx, Step{"drop", t.drop})
}

func (w *Warehouse) login(ctx context.Context) error {
	return w.do(ctx, Read, func(session) error { return nil })
}

var trialColumns = []table.Column{{Name: "ID", Type: table.BigInt}, {Name: "NOTE", Type: table.Text}, {Name: "NOTEDAT", Type: table.Timestamp}}

// trial is a run of one row.
type trial struct {
	w       *Warehouse
	run     Run
	target  Target
	staging Staging
}

func (t *trial) createSchema(ctx context.Context) (string, error) {
	return t.target.Table.Schema, t.w.do(ctx, Write, func(s session) error {
		_, err := s.conn.ExecContext(ctx, s.CreateSchema(t.target.Table.Schema))
		return err
	})
}

func (t *trial) stage(ctx context.Context) (_ string, err error) {
	t.staging, err = t.w.Stage(ctx, t.run, t.target)
	return "", err
}

func (t *trial) load(ctx context.Context) (_ string, err error) {
	file, err := os.CreateTemp("", "hubweave-check-*.parquet")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	rows := table.NewWriter(table.Table{Columns: trialColumns}, file)
	rows.Int(1).Text("Grüße").Time(time.Now()).EndRow()
	part, err := rows.Close()
	if err != nil {
		return "", err
	}
	part.Path = file.Name()
	if t.staging, err = t.w.Load(ctx, t.staging, t.target, []table.Part{part}); err != nil {
		return "", err
	}
	found := "by " + t.staging.LoadPath
	if checker, ok := t.w.engine.(Checker); ok && checker.Fallback(t.run.ID) != "" {
		found += ", because " + checker.Fallback(t.run.ID)
	}
	return found, nil
}

func (t *trial) publish(ctx context.Context) (string, error) {
	_, err := t.w.Publish(ctx, t.run, t.staging, t.target, Publication{
		Rows: 1, Filled: map[string]int64{"ID": 1, "NOTE": 1, "NOTEDAT": 1}, ReadStarted: time.Now()})
	return "", err
}

// again is every run after the first, which finds a live table.
func (t *trial) again(ctx context.Context) (string, error) {
	t.run.ID += "+"
	t.target.Baseline++
	for _, step := range []func(context.Context) (string, error){t.stage, t.load, t.publish} {
		if _, err := step(ctx); err != nil {
			return "", err
		}
	}
	if private(t.staging.Table, t.target.Table.Schema) && !t.target.KeepObject {
		return "by its rows, as the service principal cannot be shown to see others' grants", nil
	}
	return "", nil
}

func (t *trial) widen(ctx context.Context) (string, error) {
	t.target.KeepObject = true
	t.target.Table.Columns = append(t.target.Table.Columns, table.Column{Name: "ADDED", Type: table.Bool})
	return t.again(ctx)
}

func (t *trial) drop(ctx context.Context) (string, error) {
	if err := t.w.Sweep(ctx, t.run, t.target.Table.Schema, func(string) bool { return true }); err != nil {
		return "", err
	}
	return "", t.w.do(ctx, Write, func(s session) error {
		for _, id := range []table.ID{t.target.Table.ID, logID(t.target.Table.Schema)} {
			if err := s.drop(ctx, s.conn, id); err != nil {
				return err
			}
		}
		_, err := s.conn.ExecContext(ctx, "DROP SCHEMA IF EXISTS "+s.Quote(t.target.Table.Schema))
		return err
	})
}
