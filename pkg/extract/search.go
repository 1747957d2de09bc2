package extract

import (
	"context"
	"errors"
	"slices"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// searching returns a call that runs a search and applies its page. Search is
// never needed, so a refusal only narrows what it is asked for from then on.
// Release runs first, in either case.
func (r *objectReader) searching(q hubspot.Query, whole bool, release func(), apply func(hubspot.Page) error) call {
	var selection *hubspot.Selection
	if whole {
		selection, q.Limit = r.selection, r.job.Client.PageSize(q.Limit)
	}
	return func(ctx context.Context) (func() error, error) {
		page, err := r.job.Client.Search(ctx, r.source.Type, q, selection)
		var scope *hubspot.ScopeError
		return func() error {
			release()
			switch {
			case err != nil && selection != nil:
				r.NoSearchValues = true
			case err != nil || !ascend(page.Records, q.FromID):
				r.NoSearch = true
			case r.inRanges():
				return apply(page)
			}
			return nil
		}, unless(err, hubspot.Refused(err) || errors.As(err, &scope))
	}
}

// searchBringsValues reports whether search results can stand in for listed records.
func (r *objectReader) searchBringsValues() bool { return !r.NoSearchValues && r.trust.proven }

// search claims the next page of a range from the index.
func (r *objectReader) search(g *idRange) call {
	g.busy = true
	q := hubspot.Query{FromID: g.Next, BeforeID: g.Before, Limit: hubspot.MaxSearchPage}
	whole, left := r.searchBringsValues(), g.left()
	return r.searching(q, whole, func() { g.busy = false }, func(page hubspot.Page) error {
		if r.anyYoung(page.Records) {
			g.Young = true
			return nil
		}
		r.check(g, page.Total, left)
		err := r.searched(g, page.Records, whole)
		g.Done = g.Done || page.Next == "" || len(page.Records) == 0
		return err
	})
}

// check compares the index's count of what is left of a range with ours. The
// open range is free to grow.
func (r *objectReader) check(g *idRange, indexed, left int) {
	if !g.open() && indexed != left {
		g.Disputed = true
		r.IndexHasGaps = r.IndexHasGaps || indexed > left && !g.Young
	}
}

func (r *objectReader) searched(g *idRange, records []hubspot.Record, whole bool) error {
	g.Searched = true
	return r.consume(g, records, func(record *hubspot.Record) bool { return whole && r.trust.covers(record) })
}

// split claims a search that divides a range while it is being read. The first
// result ends the lower part. Where tokens are short, the same reply is the
// first page of a closed upper part, so that splitting costs nothing.
func (r *objectReader) split(g *idRange) call {
	g.splitting = true
	lower := minSplit
	if g.Expected != unknown {
		lower = min(max(g.left()/2/hubspot.MaxSearchPage, 1)*hubspot.MaxSearchPage, hubspot.MaxSearchDepth-hubspot.MaxSearchPage)
	}
	q := hubspot.Query{FromID: g.Next, BeforeID: g.Before, Offset: lower - 1, Limit: 1}
	if r.Starved && g.indexed() && r.Cursors == cursorsAreIDs {
		q.Limit = hubspot.MaxSearchPage
	}
	whole, read := q.Limit > 1 && r.searchBringsValues(), g.Read
	return r.searching(q, whole, func() { g.splitting = false }, func(page hubspot.Page) error {
		r.check(g, page.Total, g.Expected-read)
		if g.Expected == unknown {
			r.job.progress.Total = int64(read + page.Total)
			r.Starved = r.Starved || page.Total > surelyStarves
		}
		g.Expected = read + page.Total
		if len(page.Records) == 0 || page.Total <= lower {
			g.Expected = min(g.Expected, g.Read+minSplit) // too few to try again
			return nil
		}
		boundary := page.Records[0].ID + 1
		if g.Done || g.Next >= boundary || !g.open() && boundary >= g.Before {
			return nil
		}
		upper := &idRange{From: boundary, Next: boundary, Before: g.Before, Expected: page.Total - lower, Young: g.Young, Again: g.Again}
		g.Before, g.Expected = boundary, read+lower
		r.Ranges = slices.Insert(r.Ranges, slices.Index(r.Ranges, g)+1, upper)
		if rest := page.Records[1:]; len(rest) > 0 && !r.anyYoung(rest) {
			return r.searched(upper, rest, whole)
		}
		return nil
	})
}
