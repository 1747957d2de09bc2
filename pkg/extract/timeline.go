package extract

import (
	"context"
	"time"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// timeline is a kind of event that can be asked for by its time.
type timeline[T any] struct {
	fetch    func(ctx context.Context, after, before time.Time, cursor string) (page []T, next string, err error)
	identify func(*T) occurrence
	emit     func(*T) error
}

// occurrence tells one event from another.
type occurrence struct {
	id         string
	object, at int64
}

// read emits each event from the millisecond since on, once.
func (t timeline[T]) read(ctx context.Context, job *Job, since int64) error {
	r := &windowReader[T]{timeline: t, job: job}
	r.Windows.add(window{From: since})
	if err := job.resume(r); err != nil {
		return err
	}
	return job.run(ctx)
}

// windowReader reads time windows side by side. HubSpot promises neither the
// order of events nor whether its time bounds are inclusive, so a window counts
// only once it has been paged to its end. One that proves long is thrown away
// and cut into pieces.
type windowReader[T any] struct {
	Windows backlog[window] `json:"windows"`

	timeline timeline[T]
	job      *Job
	paused   []*windowRead[T] // begun, and due their next page
}

// windowRead is a window being paged through.
type windowRead[T any] struct {
	window
	finish  func()
	cursor  string
	cursors cursorSet
	events  []T
}

func (r *windowReader[T]) advance(idle bool) (bool, error) { return idle, nil }

func (r *windowReader[T]) midway() bool { return len(r.paused) > 0 }

func (r *windowReader[T]) wants(budget hubspot.Budget) bool {
	return budget == hubspot.General && len(r.paused)+len(r.Windows.waiting) > 0
}

func (r *windowReader[T]) take(hubspot.Budget) call {
	var w *windowRead[T]
	if len(r.paused) > 0 {
		w, r.paused = r.paused[0], r.paused[1:]
	} else {
		windows, finish := r.Windows.take(1)
		w = &windowRead[T]{window: windows[0], finish: finish, cursors: cursorSet{}}
	}
	after, before := w.bounds()
	return func(ctx context.Context) (func() error, error) {
		events, next, err := r.timeline.fetch(ctx, after, before, w.cursor)
		return func() error { return r.paged(w, events, next) }, err
	}
}

func (r *windowReader[T]) paged(w *windowRead[T], page []T, next string) error {
	w.events = append(w.events, page...)
	if next == "" {
		w.finish()
		return r.write(w)
	}
	if err := w.cursors.add(next); err != nil {
		return err
	}
	w.cursor = next
	if len(page) > 0 {
		first, last := r.timeline.identify(&page[0]), r.timeline.identify(&page[len(page)-1])
		if pieces := w.cut(first.at, last.at, len(w.cursors), r.job.Client.Now()); pieces != nil {
			w.finish()
			r.Windows.add(pieces...)
			return nil
		}
	}
	r.paused = append(r.paused, w)
	return nil
}

func (r *windowReader[T]) write(w *windowRead[T]) error {
	written := make(map[occurrence]bool, len(w.events))
	for i := range w.events {
		// An event that arrives during paging can push another onto a second page.
		key := r.timeline.identify(&w.events[i])
		if written[key] || !w.holds(key.at) {
			continue
		}
		written[key] = true
		r.job.progress.Records++
		if err := r.timeline.emit(&w.events[i]); err != nil {
			return err
		}
	}
	return nil
}
