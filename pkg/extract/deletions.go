package extract

import (
	"context"
	"errors"
	"slices"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// A deletion leaves no trace but a lower count. So the index's count of the
// known ids is compared with ours, and where they differ the span is narrowed.

func (r *changeReader) count() call {
	r.counting = true
	return r.search(hubspot.Query{BeforeID: r.end(), Limit: 1}, func() { r.counting = false }, func(page hubspot.Page) error {
		r.Indexed = page.Total
		return nil
	})
}

func (r *changeReader) updateLive() {
	r.live = slices.DeleteFunc(slices.Clone(r.known.Live), func(id int64) bool { return r.fate[id] == gone })
	for id, fate := range r.fate {
		if fate == found && !r.isKnown(id) {
			r.live = append(r.live, id)
		}
	}
	slices.Sort(r.live)
}

// startRummaging looks in the recycle bin, where most deleted records are, for
// as long as that costs less than narrowing down would.
func (r *changeReader) startRummaging() {
	r.Stage = rummaging
	r.updateLive()
	if r.BinPages = 2 * (len(span{Before: r.end()}.of(r.live)) - r.Indexed - 1); r.BinPages > 0 {
		r.Bin.add("")
	}
}

func (r *changeReader) listBin() call {
	cursors, finish := r.Bin.take(1)
	return func(ctx context.Context) (func() error, error) {
		page, err := r.job.Client.List(ctx, r.source.Type.ID, cursors[0], hubspot.MaxPage, r.selection.IDs().Archived())
		return func() error {
			finish()
			r.askAbout(slices.DeleteFunc(page.Records, func(record hubspot.Record) bool { return !r.isKnown(record.ID) }))
			if r.BinPages--; r.BinPages > 0 && page.Next != "" {
				r.Bin.add(page.Next)
			}
			return nil
		}, unless(err, hubspot.Refused(err))
	}
}

func (r *changeReader) compare(s span) error {
	switch ids := s.of(r.live); {
	case s.From >= s.Before:
	case len(ids) == s.Indexed:
		return r.vouch(ids)
	case s.Indexed <= 0:
		r.ask(ids...)
	default:
		r.Doubts.add(s)
	}
	return nil
}

// vouch passes ids on to those who read their links. Reading a record does so too.
func (r *changeReader) vouch(ids []int64) error {
	for _, id := range ids {
		if r.fate[id] == unasked {
			if err := r.job.writeID(liveIDs, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// examine reads the page of ids in the middle of a span. Its total gives the count of either side.
func (r *changeReader) examine() call {
	spans, finish := r.Doubts.take(1)
	s := spans[0]
	middle := span{From: s.From, Before: s.Before}
	if ids := s.of(r.live); len(ids) > hubspot.MaxSearchPage {
		middle.From = ids[(len(ids)-hubspot.MaxSearchPage)/2]
	}
	return r.search(hubspot.Query{FromID: middle.From, BeforeID: s.Before}, finish, func(page hubspot.Page) error {
		if page.Next != "" && len(page.Records) > 0 {
			middle.Before = page.Records[len(page.Records)-1].ID + 1
		}
		ours := middle.of(r.live)
		unmatched := setOf(ours)
		for i := range page.Records {
			if id := page.Records[i].ID; unmatched[id] {
				delete(unmatched, id)
			} else {
				r.ask(id)
			}
		}
		for id := range unmatched {
			r.ask(id)
		}
		return errors.Join(r.vouch(ours),
			r.compare(span{s.From, middle.From, s.Indexed - page.Total}),
			r.compare(span{middle.Before, s.Before, page.Total - len(page.Records)}))
	})
}
