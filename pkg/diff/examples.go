package diff

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

const (
	// exampleColumns is how many columns stand for a row that has no key.
	exampleColumns = 6
	// exampleLength is the most characters shown of a value, and lead how many of them come before the difference.
	exampleLength = 60
	lead          = 20
)

// shown is what one side has for an example.
type shown struct {
	row    string
	values list[*string]
}

// report adds findings to the result, with their examples.
func (c *comparison) report(ctx context.Context, findings []finding) error {
	if c.examples > 0 && len(findings) > 0 {
		left, err := c.fetch(ctx, c.left, findings)
		if err != nil {
			return err
		}
		right, err := c.fetch(ctx, c.right, findings)
		if err != nil {
			return err
		}
		for i := range findings {
			f := &findings[i]
			for _, key := range f.keys {
				example := Example{Row: cmp.Or(left[key].row, right[key].row)}
				if f.column != nil && left[key].values != nil && right[key].values != nil { // a file may have been replaced meanwhile
					example.Left, example.Right = excerpt(left[key].values[i], right[key].values[i]), excerpt(right[key].values[i], left[key].values[i])
				}
				f.Examples = append(f.Examples, example)
			}
		}
	}
	for _, f := range findings {
		c.add(f.Difference)
	}
	return nil
}

// fetch reads a side's rows for the examples, with a value for each finding.
func (c *comparison) fetch(ctx context.Context, o *operand, findings []finding) (map[uint64]shown, error) {
	var keys, values []string
	for _, f := range findings {
		keys = append(keys, each(f.keys, func(key uint64) string { return strconv.FormatUint(key, 10) + "::UBIGINT" })...)
		if values = append(values, "NULL::VARCHAR"); f.column != nil {
			values[len(values)-1] = f.column.on(o.side).tidy()
		}
	}
	naming := c.identity()
	label := each(naming[:min(len(naming), exampleColumns)], func(p *pair) string {
		return fmt.Sprintf("%s || coalesce(left(%s, %d), 'NULL')", warehouse.Literal(p.left.name+"="), p.on(o.side).text(), exampleLength)
	})
	query := fmt.Sprintf("SELECT DISTINCT ON (k) %[1]s AS k, concat_ws(', ', %[2]s), [%[3]s] FROM %[4]s WHERE %[1]s IN (%[5]s)",
		hash(o.side, naming...), commas(append(label, "NULL")), commas(values), o.from, commas(keys))
	rows := map[uint64]shown{}
	var key uint64
	var row shown
	return rows, c.scan(ctx, query, []any{&key, &row.row, &row.values}, func() { rows[key] = row })
}

// excerpt cuts a long value to where it parts from the other.
func excerpt(value, other *string) *string {
	if value == nil {
		return nil
	}
	own, from := []rune(*value), 0
	if other != nil {
		if theirs := []rune(*other); max(len(own), len(theirs)) > exampleLength {
			for from < min(len(own), len(theirs)) && own[from] == theirs[from] {
				from++
			}
		}
	}
	from = max(0, from-lead)
	text := string(own[from:min(len(own), from+exampleLength)])
	if from > 0 {
		text = "…" + text
	}
	if from+exampleLength < len(own) {
		text += "…"
	}
	return &text
}
