package verify

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

const (
	// spanSize is how many of the warehouse's ids are listed in one go. It leaves
	// room in the last page for the id that shows the end.
	spanSize = 10*hubspot.MaxPage - 10
	// spansAtOnce is enough lists side by side to reach the rate limit.
	spansAtOnce = 16
)

// errCursors says that HubSpot's list cursors are not ids, which it never promised.
var errCursors = errors.New("lists cannot be entered at an id")

// census finds the ids of a type that only one side has.
type census struct {
	client *hubspot.Client
	kind   hubspot.ObjectType
}

// span is the ids from one up to but not including another. Zero is no bound.
type span struct {
	from, before int64
	held         []int64 // by the warehouse
}

// unmatched compares the warehouse's ascending ids with HubSpot's. Unless
// it is to be thorough, it passes over the spans whose counts agree.
func (c census) unmatched(ctx context.Context, held []int64, thorough bool) (ids []int64, err error) {
	spans := []span{{}}
	for chunk := range slices.Chunk(held, spanSize) {
		if last := &spans[len(spans)-1]; last.held != nil {
			last.before = chunk[0]
			spans = append(spans, span{from: chunk[0]})
		}
		spans[len(spans)-1].held = chunk
	}
	if last := len(spans) - 1; !thorough {
		// The last span has the new records, where the index lags most.
		doubted, err := c.doubted(ctx, spans[:last])
		if err != nil {
			return nil, err
		}
		spans = slices.Concat(doubted, spans[last:])
	}

	found := make([][]int64, len(spans))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(spansAtOnce)
	for i, s := range spans {
		group.Go(func() (err error) {
			found[i], err = c.list(groupCtx, s)
			return err
		})
	}
	if err = group.Wait(); errors.Is(err, errCursors) {
		return c.list(ctx, span{held: held})
	}
	return slices.Concat(found...), err
}

// doubted halves adjoining spans for as long as search's count differs from the warehouse's.
func (c census) doubted(ctx context.Context, spans []span) ([]span, error) {
	if len(spans) <= 1 {
		return spans, nil
	}
	page, err := c.client.Search(ctx, c.kind, hubspot.Query{FromID: spans[0].from, BeforeID: spans[len(spans)-1].before, Limit: 1}, nil)
	switch {
	case hubspot.Refused(err):
		return spans, nil
	case err != nil, page.Total == len(spans)*spanSize:
		return nil, err
	}
	low, err := c.doubted(ctx, spans[:len(spans)/2])
	if err != nil {
		return nil, err
	}
	high, err := c.doubted(ctx, spans[len(spans)/2:])
	return slices.Concat(low, high), err
}

// list returns the ids in a span that only one side has. Only a span with a bound needs cursors to be ids.
func (c census) list(ctx context.Context, s span) ([]int64, error) {
	bounded, after := s.from > 0 || s.before > 0, ""
	if s.from > 0 {
		after = strconv.FormatInt(s.from, 10)
	}
	var listed []int64
	for cursors := map[string]bool{}; !cursors[after]; {
		page, err := c.client.List(ctx, c.kind.ID, after, hubspot.MaxPage, nil)
		if bounded && hubspot.Refused(err) {
			return nil, errCursors
		} else if err != nil {
			return nil, err
		}
		for _, record := range page.Records {
			listed = append(listed, record.ID)
		}
		if bounded && len(listed) > 0 && (listed[0] < s.from || !slices.IsSorted(listed)) {
			return nil, errCursors
		}
		if page.Next == "" || s.before > 0 && len(listed) > 0 && listed[len(listed)-1] >= s.before {
			listed = slices.DeleteFunc(listed, func(id int64) bool { return s.before > 0 && id >= s.before })
			slices.Sort(listed)
			return append(without(listed, s.held), without(s.held, listed)...), nil
		}
		cursors[after], after = true, page.Next
	}
	return nil, errors.New("HubSpot gave the same page cursor twice in a list of " + c.kind.Name + "; try again later")
}

// without returns the ids that are not among some ascending others.
func without(ids, others []int64) (rest []int64) {
	for _, id := range ids {
		if _, ok := slices.BinarySearch(others, id); !ok {
			rest = append(rest, id)
		}
	}
	return rest
}
