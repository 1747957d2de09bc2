package extract

import (
	"cmp"
	"time"
)

// window is the milliseconds from From up to but not including Before. Zero
// leaves that end open.
type window struct {
	From   int64 `json:"from,omitzero"`
	Before int64 `json:"before,omitzero"`
}

const (
	// Longer windows waste fewer requests on last pages that are not full.
	// Shorter ones repeat less after a crash, and end closer together.
	idealPages = 8
	maxPages   = 2 * idealPages
	maxPieces  = 16
	// earliest stands in for an open start when a window is cut: 2006, when HubSpot began.
	earliest = 1136073600000
)

func (w window) holds(at int64) bool {
	return (w.From == 0 || at >= w.From) && (w.Before == 0 || at < w.Before)
}

// bounds returns query bounds that cover the window, inclusive or not.
func (w window) bounds() (after, before time.Time) {
	if w.From != 0 {
		after = time.UnixMilli(w.From - 1)
	}
	if w.Before != 0 {
		before = time.UnixMilli(w.Before)
	}
	return after, before
}

// cut returns pieces that tile the window, if its first page or its page count
// shows it to be long. The times of the page's first and last event are only a
// hint at where events lie.
func (w window) cut(first, last int64, pages int, now time.Time) []window {
	if pages != 1 && pages%maxPages != 0 {
		return nil
	}
	if !w.holds(first) && !w.holds(last) {
		return nil // an inclusive bound brought a neighbour's burst, as it would for a piece
	}
	if pages > 1 {
		// The first page misled, perhaps over a burst in this very millisecond.
		return w.divide(first, first+1)
	}
	from, before := cmp.Or(w.From, earliest), cmp.Or(w.Before, now.UnixMilli())
	if first <= last {
		from = max(from, first)
	} else {
		before = min(before, first+1)
	}
	expected := (before - from) / max(last-first, first-last, 1)
	if expected <= idealPages*3/2 {
		return nil
	}
	var marks []int64
	for i, n := int64(1), min(max(expected/idealPages, 2), maxPieces); i < n; i++ {
		marks = append(marks, from+(before-from)*i/n)
	}
	return w.divide(marks...)
}

// divide cuts the window at ascending times, or returns nil if none is inside it.
func (w window) divide(marks ...int64) []window {
	var pieces []window
	for _, at := range marks {
		if at > w.From && w.holds(at) {
			pieces = append(pieces, window{w.From, at})
			w.From = at
		}
	}
	if pieces == nil {
		return nil
	}
	return append(pieces, w)
}
