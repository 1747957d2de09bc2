// Package diff compares two schemas table by table, and sorts out the
// differences that a migration expects. DuckDB does the work, in a private
// database that spills to disk, so only the all-in-one binary may import this.
package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Request says what to compare.
type Request struct {
	Left, Right Source
	// Keys gives the columns that identify a row, by table, in place of the known ones.
	Keys map[string][]string
	// Examples is how many to give of each difference.
	Examples int
	// Memory is DuckDB's limit, in megabytes. Any number of rows can spill, but one
	// page of each column cannot, so the limit doubles up to MaxMemory where it must.
	Memory, MaxMemory int
	// Progress, if set, is told each table's name before it is compared.
	Progress func(table string)
}

// InputError reports a request that has to be corrected.
type InputError struct{ Reason string }

func (e *InputError) Error() string { return e.Reason }

func refuse(format string, args ...any) error { return &InputError{fmt.Sprintf(format, args...)} }

// Run compares the two sides, and changes neither. A table that cannot be read
// is a difference, so that the others are still compared.
func Run(ctx context.Context, r Request) (_ *Report, err error) {
	w, err := newWorkspace(ctx, r.Memory)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()

	left, err := openSchema(ctx, w, r.Left)
	if err != nil {
		return nil, err
	}
	right, err := openSchema(ctx, w, r.Right)
	if err != nil {
		return nil, err
	}
	names := maps.Clone(right.tables)
	maps.Copy(names, left.tables)
	keys := map[string][]string{}
	for name, key := range r.Keys {
		if names[fold(name)] == "" {
			return nil, refuse("--key names the table %s, which neither side has%s", name, suggest(name, slices.Sorted(maps.Values(names))))
		}
		keys[fold(name)] = key
	}

	report := &Report{Left: r.Left.String(), Right: r.Right.String(), OK: true}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if r.Progress != nil {
			r.Progress(names[name])
		}
		var c comparison
		err := w.withRoom(ctx, r.MaxMemory, func() error {
			c = comparison{workspace: w, examples: r.Examples, result: Table{Name: names[name]}}
			return c.run(ctx, left, right, keys[name])
		})
		var bad *InputError
		switch {
		case ctx.Err() != nil || errors.As(err, &bad):
			return nil, cmp.Or(ctx.Err(), err)
		case err != nil:
			c.add(Difference{Kind: NotCompared, Detail: explain(err)})
		}
		report.Tables = append(report.Tables, c.result)
		report.OK = report.OK && c.result.Unexplained() == 0
	}
	return report, nil
}

// fold makes names that differ only in letter case equal.
func fold(name string) string { return strings.ToLower(name) }

// each maps a slice.
func each[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// where returns the items that meet a condition.
func where[T any](items []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !holds(item) })
}
