package extract

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Events is the source of one event type's occurrences.
type Events struct {
	Type string `json:"type"`
	// Properties are those known beforehand. With Selected they are the only
	// ones kept; without it, the data may bring more.
	Properties []string `json:"properties,omitempty"`
	Selected   bool     `json:"selected,omitzero"`
	// Since is the first millisecond to read, or zero for all time.
	Since int64 `json:"since,omitzero"`
	// TypeIDs maps upper-case names of object types, as events give them, to ids.
	TypeIDs map[string]string `json:"type_ids"`
}

// ObjectTypeID returns the id of an event's object type, or its name if none is known.
func (s Events) ObjectTypeID(e *hubspot.Event) string {
	return cmp.Or(s.TypeIDs[strings.ToUpper(e.ObjectType)], e.ObjectType)
}

// Read gives each event to emit once.
func (s Events) Read(ctx context.Context, job *Job, emit func(*hubspot.Event) error) error {
	r := &eventReader{source: s, job: job, emit: emit, selected: setOf(s.Properties)}
	r.Windows.add(window{From: s.Since})
	if err := job.resume(r); err != nil {
		return err
	}
	return job.run(ctx)
}

// eventReader reads time windows side by side. HubSpot promises neither the
// order of events nor whether its time bounds are inclusive, so a window counts
// only once it has been paged to its end. One that proves long is thrown away
// and cut into pieces.
type eventReader struct {
	Windows backlog[window] `json:"windows"`

	source   Events
	job      *Job
	emit     func(*hubspot.Event) error
	selected map[string]bool
	paused   []*windowRead // begun, and due their next page
}

// windowRead is a window being paged through.
type windowRead struct {
	window
	finish  func()
	cursor  string
	cursors cursorSet
	events  []hubspot.Event
}

func (r *eventReader) advance(idle bool) (bool, error) { return idle, nil }

func (r *eventReader) midway() bool { return len(r.paused) > 0 }

func (r *eventReader) wants(budget hubspot.Budget) bool {
	return budget == hubspot.General && len(r.paused)+len(r.Windows.waiting) > 0
}

func (r *eventReader) take(hubspot.Budget) call {
	var w *windowRead
	if len(r.paused) > 0 {
		w, r.paused = r.paused[0], r.paused[1:]
	} else {
		windows, finish := r.Windows.take(1)
		w = &windowRead{window: windows[0], finish: finish, cursors: cursorSet{}}
	}
	q := hubspot.EventQuery{Type: r.source.Type, Cursor: w.cursor, Limit: hubspot.MaxPage}
	q.After, q.Before = w.bounds()
	if r.source.Selected {
		q.Properties = r.source.Properties
	}
	return func(ctx context.Context) (func() error, error) {
		events, next, err := r.job.Client.Events(ctx, q)
		return func() error { return r.paged(w, events, next) }, err
	}
}

func (r *eventReader) paged(w *windowRead, page []hubspot.Event, next string) error {
	w.events = append(w.events, page...)
	if next == "" {
		w.finish()
		return r.write(w)
	}
	if err := w.cursors.add(next); err != nil {
		return err
	}
	w.cursor = next
	if pieces := w.cut(page, len(w.cursors), r.job.Client.Now()); pieces != nil {
		w.finish()
		r.Windows.add(pieces...)
		return nil
	}
	r.paused = append(r.paused, w)
	return nil
}

func (r *eventReader) write(w *windowRead) error {
	type identity struct {
		id         string
		object, at int64
	}
	written := make(map[identity]bool, len(w.events))
	for i := range w.events {
		e := &w.events[i]
		// An event that arrives during paging can push another onto a second page.
		key := identity{e.ID, e.ObjectID, e.OccurredAt.UnixMilli()}
		if written[key] || !w.holds(key.at) {
			continue
		}
		written[key] = true
		if r.source.Selected {
			e.Values = slices.DeleteFunc(e.Values, func(v hubspot.Value) bool { return !r.selected[v.Name] })
		}
		r.job.progress.Records++
		if err := r.emit(e); err != nil {
			return err
		}
	}
	return nil
}
