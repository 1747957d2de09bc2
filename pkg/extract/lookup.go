package extract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Lookup is the source of one of HubSpot's listings.
type Lookup struct {
	Listing hubspot.Listing `json:"listing"`
	// Names holds the selected lookups that it feeds.
	Names []string `json:"names"`
	// Type is set for a listing that each object type has.
	Type hubspot.ObjectType `json:"type,omitzero"`
	// Since is the first millisecond of email events, or of changes to marketing
	// emails, to read. It is zero for all time.
	Since int64 `json:"since,omitzero"`
	// Whole holds all of the entries, if planning has read them already.
	Whole []*hubspot.Item `json:"whole,omitempty"`

	// The rest is for a listing that is read for each list or form. One that
	// HubSpot refuses is left out, unless it has been served before: that is,
	// it was made before Served and is not among the Unserved ids.
	Served   time.Time `json:"served,omitzero"`
	Unserved []string  `json:"unserved,omitempty"`
	Excluded []string  `json:"excluded,omitempty"`
}

// Read gives each entry to emit once. In an entry, "../id", "../objectTypeId"
// and "../name" are those of the object type, list or form that it belongs to.
func (s Lookup) Read(ctx context.Context, job *Job, emit func(*hubspot.Item) error) error {
	if s.Listing == hubspot.EmailEvents {
		return s.readByTime(ctx, job, emit)
	}
	r := &lookupReader{source: s, job: job, emit: emit, Seen: map[string]bool{}}
	if parents := s.Listing.Rules().Parent; parents != "" {
		r.Walks.add(walk{Listing: parents})
	} else {
		r.Walks.add(walk{Listing: s.Listing, Of: parent{ID: s.Type.ID, TypeID: s.Type.ID, Name: s.Type.Singular}})
	}
	if err := job.resume(r); err != nil {
		return err
	}
	if s.Whole != nil {
		walks, finish := r.Walks.take(1)
		finish()
		if err := r.paged(walks[0], hubspot.ItemPage{Items: s.Whole}); err != nil {
			return err
		}
	}
	return job.run(ctx)
}

func (s Lookup) readByTime(ctx context.Context, job *Job, emit func(*hubspot.Item) error) error {
	return timeline[*hubspot.Item]{
		fetch: func(ctx context.Context, after, before time.Time, cursor string) ([]*hubspot.Item, string, error) {
			page, err := job.Client.Items(ctx, hubspot.ItemQuery{Listing: s.Listing, After: after, Before: before, Cursor: cursor})
			return page.Items, page.Next, err
		},
		identify: func(event **hubspot.Item) occurrence {
			created, _ := (*event).Get("created").Time() // writing the row reports a bad one
			return occurrence{id: (*event).Get("id").Text(), at: created.UnixMilli()}
		},
		emit: func(event **hubspot.Item) error {
			defer func() { *event = nil }() // decoded, an entry is several times larger
			return emit(*event)
		},
	}.read(ctx, job, s.Since)
}

// lookupReader follows one cursor for the listing, and one for each list or form.
type lookupReader struct {
	Walks backlog[walk] `json:"walks"`
	// Seen holds the keys of the outer listing, whose passes can overlap.
	Seen map[string]bool `json:"seen"`

	source Lookup
	job    *Job
	emit   func(*hubspot.Item) error
}

// walk is a way through pages.
type walk struct {
	Listing  hubspot.Listing `json:"listing"`
	Of       parent          `json:"of,omitzero"`
	Archived bool            `json:"archived,omitzero"`
	Cursor   string          `json:"cursor,omitzero"`
	// Keys are those of the page before.
	Keys []string `json:"keys,omitempty"`

	cursors cursorSet
}

// parent is the object type, list or form whose entries a walk reads.
type parent struct {
	ID     string `json:"id"`
	TypeID string `json:"type_id,omitzero"`
	Name   string `json:"name,omitzero"`
	Served bool   `json:"served,omitzero"`
}

func (w walk) inner() bool { return w.Listing.Rules().Parent != "" }

func (r *lookupReader) advance(idle bool) (bool, error) { return idle, nil }

func (r *lookupReader) midway() bool { return false }

func (r *lookupReader) wants(budget hubspot.Budget) bool {
	return budget == hubspot.General && len(r.Walks.waiting) > 0
}

func (r *lookupReader) take(hubspot.Budget) call {
	walks, finish := r.Walks.take(1)
	w := walks[0]
	q := hubspot.ItemQuery{Listing: w.Listing, Of: w.Of.ID, Archived: w.Archived, Cursor: w.Cursor}
	if !w.Archived { // archiving need not count as a change
		q.After = time.UnixMilli(r.source.Since - 1)
	}
	return func(ctx context.Context) (func() error, error) {
		page, err := r.job.Client.Items(ctx, q)
		if err == nil || !w.inner() {
			return func() error {
				finish()
				return r.paged(w, page)
			}, err
		}
		gone, failure := r.excuse(ctx, w, err)
		return func() error {
			if finish(); !gone {
				r.job.Out.LeaveOut(w.Of.ID, fmt.Sprintf("HubSpot does not serve %q: %v", w.Of.Name, errors.Unwrap(err)))
			}
			return nil
		}, failure
	}
}

// excuse decides whether the source can go on without a list or form whose page has failed.
func (r *lookupReader) excuse(ctx context.Context, w walk, err error) (gone bool, failure error) {
	if !hubspot.Permanent(err) && hubspot.Status(err) < http.StatusInternalServerError || errors.Is(err, hubspot.ErrUnauthorized) {
		return false, err
	}
	neverServed := w.Cursor == "" && !w.Of.Served
	if neverServed && hubspot.Refused(err) {
		return false, nil
	}
	// This also tells a fault of one list or form from an outage, or from a lost scope.
	listed, listErr := r.stillListed(ctx, w)
	switch {
	case listErr != nil:
		return false, listErr
	case !listed && w.Cursor != "":
		return false, fmt.Errorf("%q was deleted while it was being read, so run the sync again: %w", w.Of.Name, err)
	case !listed || neverServed:
		return !listed, nil
	}
	return false, fmt.Errorf("%w; to go on without %q, add %s:%s to `exclude`", err, w.Of.Name, r.source.Names[0], w.Of.ID)
}

func (r *lookupReader) stillListed(ctx context.Context, w walk) (bool, error) {
	q := hubspot.ItemQuery{Listing: w.Listing.Rules().Parent}
	for rules, cursors := q.Listing.Rules(), (cursorSet{}); ; {
		page, err := r.job.Client.Items(ctx, q)
		if err == nil {
			err = cursors.add(page.Next)
		}
		if err != nil || slices.ContainsFunc(page.Items, func(item *hubspot.Item) bool { return item.Get(rules.Key).Text() == w.Of.ID }) {
			return true, err
		}
		if q.Cursor = page.Next; q.Cursor == "" {
			if q.Archived || !rules.Archive {
				return false, nil
			}
			q.Archived = true
		}
	}
}

func (r *lookupReader) paged(w walk, page hubspot.ItemPage) error {
	rules := w.Listing.Rules()
	of := hubspot.NewItem(map[string]string{"id": w.Of.ID, "objectTypeId": w.Of.TypeID, "name": w.Of.Name})
	// A new entry can push the end of one page onto the next.
	seen, keys := r.Seen, []string(nil)
	if w.inner() {
		seen = setOf(w.Keys)
	}
	shifted := page.Overlaps && (len(page.Items) == 0 || !seen[page.Items[0].Get(rules.Key).Text()])
	for _, item := range page.Items {
		key := item.Get(rules.Key).Text()
		if w.inner() {
			keys = append(keys, key)
		}
		if key != "" && seen[key] {
			continue
		}
		seen[key] = true
		if err := r.found(w, key, item.Within(of)); err != nil {
			return err
		}
	}
	next := walk{Listing: w.Listing, Of: w.Of, Archived: w.Archived}
	switch {
	case shifted: // a deletion may have moved an entry to a page that has been read
	case page.Next != "":
		if next.cursors = w.cursors; next.cursors == nil {
			next.cursors = cursorSet{}
		}
		if err := next.cursors.add(page.Next); err != nil {
			return err
		}
		next.Cursor, next.Keys = page.Next, keys
	case rules.Archive && !w.Archived: // second, so that what is archived meanwhile is in one of the passes
		next.Archived = true
	default:
		return nil
	}
	// A long walk must not wait behind each short one for every page.
	r.Walks.waiting = slices.Insert(r.Walks.waiting, 0, next)
	return nil
}

func (r *lookupReader) found(w walk, key string, item *hubspot.Item) error {
	s := r.source
	if w.Listing == s.Listing {
		r.job.progress.Records++
		return r.emit(item)
	}
	if !slices.Contains(s.Excluded, key) {
		created, _ := item.Get("createdAt").Time() // without one it counts as old
		r.Walks.add(walk{Listing: s.Listing, Of: parent{ID: key, TypeID: item.Get("objectTypeId").Text(), Name: item.Get("name").Text(),
			Served: created.Before(s.Served) && !slices.Contains(s.Unserved, key)}})
	}
	return nil
}
