package diff

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
)

const (
	renameSample = 20_000
	sketchSize   = 128
	// Columns are paired if their likeness is above minLikeness, and like names come before any content.
	minLikeness  = 0.5
	nameLikeness = 2
)

// decoration is what tools add to a name, or spell differently.
var decoration = regexp.MustCompile(`^property_|[^\pL\pN]`)

// sketch holds the smallest hashes of a column's values, each with its row's
// anchor, in order. It is empty for a constant, which would match by chance.
type sketch []uint64

// likeness estimates the share of the two columns' values that both have in the same row.
func (s sketch) likeness(other sketch) float64 {
	seen, common := 0, 0
	for ; len(s)+len(other) > 0 && seen < sketchSize; seen++ {
		switch {
		case len(other) == 0 || len(s) > 0 && s[0] < other[0]:
			s = s[1:]
		case len(s) == 0 || other[0] < s[0]:
			other = other[1:]
		default:
			s, other, common = s[1:], other[1:], common+1
		}
	}
	return float64(common) / float64(max(seen, 1))
}

// findRenames pairs columns that have like names or mostly the same values.
// They are then compared as any others, so a wrong guess hides nothing.
func (c *comparison) findRenames(ctx context.Context) error {
	isData := func(c *column) bool { return !ofLoad(c) }
	lefts, rights := where(c.unmatched(c.left), isData), where(c.unmatched(c.right), isData)
	if len(lefts) == 0 || len(rights) == 0 {
		return nil
	}
	sketches := map[*column]sketch{}
	if err := cmp.Or(c.sketch(ctx, c.left, lefts, sketches), c.sketch(ctx, c.right, rights, sketches)); err != nil {
		return err
	}
	bare := map[*column]string{}
	for _, c := range slices.Concat(lefts, rights) {
		bare[c] = decoration.ReplaceAllString(fold(c.name), "")
	}
	type candidate struct {
		pair
		likeness float64
	}
	var candidates []candidate
	for _, left := range lefts {
		for _, right := range rights {
			likeness := sketches[left].likeness(sketches[right])
			if bare[left] == bare[right] {
				likeness += nameLikeness
			}
			if likeness > minLikeness {
				candidates = append(candidates, candidate{pair{left: left, right: right}, likeness})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	taken := map[*column]bool{}
	for _, best := range candidates {
		if !taken[best.left] && !taken[best.right] {
			taken[best.left], taken[best.right] = true, true
			c.shared = append(c.shared, &best.pair)
			c.add(Difference{Kind: RenamedColumn, Column: best.left.name, Detail: best.right.name + " on the right"})
		}
	}
	return nil
}

func (c *comparison) sketch(ctx context.Context, o *operand, columns []*column, into map[*column]sketch) error {
	for chunk := range slices.Chunk(columns, columnsPerPass) {
		// The counterpart's type is not known yet, so each value takes the first type that fits it.
		values := each(chunk, func(c *column) string {
			return c.orText(c.number(), c.flag()+"::DECIMAL(38, 10)", c.instant())
		})
		query := fmt.Sprintf(`SELECT i, min(DISTINCT hash(anchor, v), %d) FILTER (v IS NOT NULL)
			FROM (SELECT %s AS anchor, unnest(range(%d)) AS i, unnest([%s]) AS v FROM %s)
			GROUP BY i HAVING count(v) > 0 AND min(hash(v)) < max(hash(v))`, sketchSize, c.anchor(o.side), len(chunk), commas(values), c.sample(o, renameSample))
		var i int
		var hashes list[uint64]
		if err := c.scan(ctx, query, []any{&i, &hashes}, func() { into[chunk[i]] = sketch(hashes) }); err != nil {
			return err
		}
	}
	return nil
}
