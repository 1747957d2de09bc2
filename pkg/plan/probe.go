package plan

import (
	"context"
	"errors"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Probe reads the least that shows whether the token may read a source, and whether it has anything.
func (s Source) Probe(ctx context.Context, client *hubspot.Client) (filled bool, err error) {
	switch {
	case s.Error != "":
		return false, errors.New(s.Error)
	case s.Events != nil:
		events, _, err := client.Events(ctx, hubspot.EventQuery{Type: s.Events.Type, Limit: 1})
		return len(events) > 0, err
	case s.Lookup != nil:
		q := hubspot.ItemQuery{Listing: s.Lookup.Listing, Of: s.Lookup.Type.ID, Limit: 1}
		if parent := q.Listing.Rules().Parent; parent != "" {
			q.Listing = parent
		}
		page, err := client.Items(ctx, q)
		if q.Listing == hubspot.Pipelines { // they are few, and not paged
			s.Lookup.Whole = page.Items
		}
		return len(page.Items) > 0, err
	}
	var selection *hubspot.Selection
	if s.Objects != nil && s.Objects.Archived {
		selection = selection.Archived()
	}
	for _, t := range s.types() {
		page, err := client.List(ctx, t.ID, "", 1, selection)
		if filled = len(page.Records) > 0; err != nil {
			return false, err
		}
	}
	return filled, nil
}
