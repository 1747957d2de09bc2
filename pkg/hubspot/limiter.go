package hubspot

import (
	"net/http"
	"sync"
	"time"
)

// pace is the rule that a limiter applies. The limiter serialises its calls.
type pace interface {
	// next is the earliest time for another request.
	next() time.Time
	took(at time.Time)
	// answered learns from a reply that was not a 429.
	answered(header http.Header)
	// throttled reacts to a 429 that pauses the budget until the given time.
	throttled(until time.Time)
}

// limiter hands out one budget's tokens. Its channel is unbuffered, so a token
// counts from the moment that it is taken, and none pile up.
type limiter struct {
	ready   chan struct{}
	changed chan struct{}

	mu          sync.Mutex
	pace        pace
	pausedUntil time.Time
}

func newLimiter(p pace) *limiter {
	return &limiter{ready: make(chan struct{}), changed: make(chan struct{}, 1), pace: p}
}

func (l *limiter) feed(closed <-chan struct{}) {
	for {
		ready, due := l.ready, (<-chan time.Time)(nil)
		if delay := l.delay(); delay > 0 {
			ready, due = nil, time.After(delay)
		}
		select {
		case ready <- struct{}{}:
			l.mu.Lock()
			l.pace.took(time.Now())
			l.mu.Unlock()
		case <-due:
		case <-l.changed:
		case <-closed:
			return
		}
	}
}

func (l *limiter) delay() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(time.Until(l.pausedUntil), time.Until(l.pace.next()))
}

func (l *limiter) answered(header http.Header) {
	l.update(func() { l.pace.answered(header) })
}

// pause stops the budget for everyone. The 429s of requests that were already
// on their way can lengthen a pause, but do not slow the pace again.
func (l *limiter) pause(d time.Duration) {
	l.update(func() {
		now := time.Now()
		until := now.Add(d)
		if !now.Before(l.pausedUntil) {
			l.pace.throttled(until)
		}
		if until.After(l.pausedUntil) {
			l.pausedUntil = until
		}
	})
}

func (l *limiter) update(change func()) {
	l.mu.Lock()
	change()
	l.mu.Unlock()
	select {
	case l.changed <- struct{}{}:
	default:
	}
}
