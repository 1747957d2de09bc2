package hubspotsim

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// query is a parsed search. A record matches if it passes all the filters of any group.
type query struct {
	groups     [][]filter
	text       string
	sortBy     *property
	descending bool
}

type filter struct {
	prop     *property
	operator string
	operands []operand
	token    *regexp.Regexp
}

func (t *objectType) operandOf(r *record, p *property) (operand, bool) {
	switch p {
	case t.key:
		return operand{whole: r.id}, true
	case t.created:
		return operand{whole: r.created}, true
	case t.modified:
		return operand{whole: r.updated}, true
	}
	return p.operand(t.value(r, p))
}

// side says whether a value lies below (-1), in (0) or above (1) the range of a
// filter. ok is false if the operator describes no single range.
func (f *filter) side(value operand) (side int, ok bool) {
	if len(f.operands) == 0 {
		return 0, false
	}
	order := value.compare(f.operands[0])
	switch f.operator {
	case "EQ":
		return order, true
	case "GTE":
		return min(order, 0), true
	case "LTE":
		return max(order, 0), true
	case "GT":
		return max(order, 0) - 1, true
	case "LT":
		return min(order, 0) + 1, true
	case "BETWEEN":
		return cmp.Or(min(order, 0), max(value.compare(f.operands[1]), 0)), true
	}
	return 0, false
}

func (t *objectType) passes(r *record, f *filter) bool {
	value, set := t.operandOf(r, f.prop)
	if side, ok := f.side(value); ok {
		return set && side == 0
	}
	negated := f.operator == "NEQ" || strings.HasPrefix(f.operator, "NOT_")
	switch {
	case f.token != nil:
		return f.token.MatchString(t.value(r, f.prop)) != negated
	case f.operands != nil:
		return (set && slices.Contains(f.operands, value)) != negated
	}
	return (t.value(r, f.prop) != "") != negated
}

func (t *objectType) matches(r *record, q *query) bool {
	hasText := func(p *property) bool { return p.byDefault && strings.Contains(strings.ToLower(t.value(r, p)), q.text) }
	if r.state != live || q.text != "" && !slices.ContainsFunc(t.properties, hasText) {
		return false
	}
	return len(q.groups) == 0 || slices.ContainsFunc(q.groups, func(group []filter) bool {
		for i := range group {
			if !t.passes(r, &group[i]) {
				return false
			}
		}
		return true
	})
}

// run is a stretch of results: the generated records from low up to high, or one changed record.
type run struct {
	low, high int
	changed   *record
}

// hit is a matching record with its sort key.
type hit struct {
	run
	key operand
	id  int64
}

func (a hit) compare(b hit) int { return cmp.Or(a.key.compare(b.key), cmp.Compare(a.id, b.id)) }

func (t *objectType) hitFor(r *record, q *query, where run) hit {
	key, _ := t.operandOf(r, q.sortBy)
	return hit{where, key, r.id}
}

// search returns the number of matches in the index, and one page of them as indexed.
func (t *objectType) search(q *query, now int64, offset, limit int) (total int, page []record) {
	low, high, exact := t.narrow(q)
	var hits []hit
	var hidden []int // generated records in the range that the overlay replaces, ascending
	for _, id := range t.changedIDs {
		v := t.changed[id]
		if r := v.indexed(now); t.matches(r, q) {
			hits = append(hits, t.hitFor(r, q, run{0, 1, r}))
		}
		if index := v.current().index; low <= index && index < high {
			hidden = append(hidden, index)
		}
	}
	if !exact || !q.sortBy.system {
		hits = append(hits, t.scan(q, low, high)...)
		low, hidden = high, nil
	}
	slices.SortFunc(hits, hit.compare)
	runs := t.interleave(q, low, high, hidden, hits)
	if q.descending {
		slices.Reverse(runs)
	}
	for _, stretch := range runs {
		size := stretch.high - stretch.low
		for k := max(offset-total, 0); k < size && len(page) < limit; k++ {
			switch {
			case stretch.changed != nil:
				page = append(page, *stretch.changed)
			case q.descending:
				page = append(page, t.generated(stretch.high-1-k))
			default:
				page = append(page, t.generated(stretch.low+k))
			}
		}
		total += size
	}
	return total, page
}

// narrow bisects the generated records by the filters on id and times. exact
// reports that every record in the range matches.
func (t *objectType) narrow(q *query) (low, high int, exact bool) {
	low, high, exact = 0, t.count, q.text == "" && len(q.groups) <= 1
	if len(q.groups) != 1 {
		return low, high, exact
	}
	for _, f := range q.groups[0] {
		if _, isRange := f.side(operand{}); !isRange || !f.prop.system {
			exact = false
			continue
		}
		firstFrom := func(least int) int {
			return sort.Search(t.count, func(i int) bool {
				r := t.generated(i)
				value, _ := t.operandOf(&r, f.prop)
				side, _ := f.side(value)
				return side >= least
			})
		}
		low, high = max(low, firstFrom(0)), min(high, firstFrom(1))
	}
	return low, max(low, high), exact
}

// scan tests each unchanged record in a range, for queries that bisection cannot answer.
func (t *objectType) scan(q *query, low, high int) (hits []hit) {
	var r record
	for i := low; i < high; i++ {
		if r = t.generated(i); t.changed[r.id] == nil && t.matches(&r, q) {
			hits = append(hits, t.hitFor(&r, q, run{low: i, high: i + 1}))
		}
	}
	return hits
}

// interleave puts sorted hits in their places among a range of generated records, less the hidden ones.
func (t *objectType) interleave(q *query, low, high int, hidden []int, hits []hit) (runs []run) {
	advance := func(to int) {
		for ; len(hidden) > 0 && hidden[0] < to; hidden = hidden[1:] {
			runs = append(runs, run{low: low, high: hidden[0]})
			low = hidden[0] + 1
		}
		if low < to {
			runs, low = append(runs, run{low: low, high: to}), to
		}
	}
	var r record
	for _, h := range hits {
		advance(low + sort.Search(high-low, func(i int) bool {
			r = t.generated(low + i)
			return t.hitFor(&r, q, run{}).compare(h) >= 0
		}))
		runs = append(runs, h.run)
	}
	advance(high)
	return runs
}
