package extract

import (
	"slices"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// phase is how far the reading of a type has come.
type phase string

const (
	reading  phase = ""
	auditing phase = "auditing" // the index, having had time to catch up, counts again
	settling phase = "settling" // ranges in doubt are listed, and so are the newest ids
)

// audit is a run of ranges to count again.
type audit []*idRange

func (r *objectReader) advance(idle bool) (bool, error) {
	r.job.expect(r.left())
	if !idle {
		return false, nil
	}
	switch {
	case r.Cursors == cursorsMisbehave, slices.ContainsFunc(r.Ranges, (*idRange).skipped):
		r.Cursors, r.Ranges = cursorsOpaque, []*idRange{{Expected: unknown}}
		return false, r.listAgain()
	case r.Cursors == cursorsOpaque && r.Merged:
		r.Merged, r.Ranges, r.cursors = false, []*idRange{{Expected: unknown, Again: true}}, cursorSet{}
		return false, nil
	case r.Cursors == cursorsOpaque, len(r.Ranges) == 1 && !r.Merged:
		return true, nil
	case r.Phase == reading:
		r.Phase = auditing
		r.startAudit()
		r.reopenNewest()
		return false, r.job.commit() // links and loads need not wait for the audit
	case r.Phase == auditing:
		r.Phase = settling
		return false, r.settle()
	case r.Merged:
		r.reopenNewest()
		return false, nil
	}
	return true, nil
}

// startAudit asks for one count of each run of ranges that agreed with the
// index. A surplus in any other range could cancel out a missed record.
func (r *objectReader) startAudit() {
	var run audit
	for _, g := range r.Ranges {
		if !g.open() && g.Read == g.Expected {
			run = append(run, g)
			continue
		}
		if slices.ContainsFunc(run, func(g *idRange) bool { return g.Searched }) {
			r.audits.add(run)
		}
		run = nil
	}
}

// recount claims a count. If the whole differs, each searched range is counted.
func (r *objectReader) recount() call {
	audits, finish := r.audits.take(1)
	ranges := audits[0]
	last := ranges[len(ranges)-1]
	q := hubspot.Query{FromID: ranges[0].From, BeforeID: last.Before, Limit: 1}
	return r.searching(q, false, finish, func(page hubspot.Page) error {
		read := 0
		for _, g := range ranges {
			read += g.Read
		}
		switch {
		case len(ranges) == 1:
			last.Disputed = last.Disputed || page.Total > read
		case page.Total != read:
			for _, g := range ranges {
				if g.Searched && !g.doubtful() {
					r.audits.add(audit{g})
				}
			}
		}
		return nil
	})
}

// settle starts again, by list, each range whose search results are in doubt.
func (r *objectReader) settle() error {
	// An index that lacks old records in one place may lack them anywhere, and
	// one that has stopped answering could not be audited.
	incomplete := r.IndexHasGaps || r.NoSearch || slices.ContainsFunc(r.Ranges, func(g *idRange) bool { return !g.open() && !g.Young && g.Read > g.Expected })
	again := false
	for _, g := range r.Ranges {
		if g.doubtful() || g.Searched && incomplete {
			*g = idRange{From: g.From, Next: g.From, Before: g.Before, Expected: g.Expected, Again: true}
			again = true
		}
	}
	if again {
		r.reopenNewest()
		return r.listAgain()
	}
	return nil
}

// reopenNewest looks for records made during the run. Among them are the
// survivors of merges, which get new ids while their old ones vanish.
func (r *objectReader) reopenNewest() {
	r.Ranges[len(r.Ranges)-1].Done, r.Merged = false, false
}

// listAgain gets ready to pass over ids that have been read already.
func (r *objectReader) listAgain() error {
	if err := r.job.commit(); err != nil {
		return err
	}
	return r.recall()
}

// recall rebuilds what a cursor leaves out, from the ids in the spool.
func (r *objectReader) recall() error {
	if r.Phase == auditing {
		r.startAudit()
	}
	repeated := slices.DeleteFunc(slices.Clone(r.Ranges), func(g *idRange) bool { return !g.Again && r.Cursors != cursorsOpaque })
	if len(repeated) == 0 {
		return nil
	}
	from, before := repeated[0].From, repeated[len(repeated)-1].Before
	r.seen = setOf(r.Unread.unfinished())
	return r.job.eachID(liveIDs, func(id int64) {
		if id >= from && (before == 0 || id < before) {
			r.seen[id] = true
		}
	})
}
