package hubspot

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

const lowestTier = 100

// associationTiers gives the association limit that goes with a general one,
// since an association reply may report either.
var associationTiers = map[int]int{110: 100, 190: 150, 250: 200}

// withMargin stretches a period by 2.5%. The margin is time rather than calls
// because what it absorbs is uneven delay on the way to HubSpot.
func withMargin(d time.Duration) time.Duration { return d + d/40 }

// window allows a number of requests in any rolling period, all at once if wanted.
type window struct {
	limit  int
	period time.Duration
	learns bool
	tiers  map[int]int
	sent   []time.Time // within the last period, oldest first
	others int         // calls in the period that were not ours
	// inherits takes the next reply's others for a burst that has just ended, and not for a steady rival.
	inherits bool
	// A 429 shows that HubSpot has counted requests that are not in sent. Until
	// those have expired, a burst would only draw more.
	spreadUntil time.Time
}

// newWindow returns a window of limit calls in ten seconds; at zero it learns.
func newWindow(limit int, tiers map[int]int) *window {
	return &window{limit: cmp.Or(max(limit, 0), lowestTier), period: 10 * time.Second, learns: limit <= 0, tiers: tiers}
}

func (w *window) next() time.Time {
	var next time.Time
	n, period := len(w.sent), withMargin(w.period)
	if ours := max(w.limit-w.others, w.limit/4, 1); n >= ours {
		next = w.sent[n-ours].Add(period)
	}
	if n > 0 && w.sent[n-1].Before(w.spreadUntil) {
		if spread := w.sent[n-1].Add(period / time.Duration(w.limit)); spread.After(next) {
			return spread
		}
	}
	return next
}

func (w *window) took(at time.Time) {
	for len(w.sent) > 0 && at.Sub(w.sent[0]) >= withMargin(w.period) {
		w.sent = w.sent[1:]
	}
	w.sent = append(w.sent, at)
}

func (w *window) answered(header http.Header) {
	limit, ok := headerInt(header, "X-HubSpot-RateLimit-Max")
	// Another process with the same token shows as calls that HubSpot has counted and we have not.
	if remaining, told := headerInt(header, "X-HubSpot-RateLimit-Remaining"); ok && told && w.tiers == nil {
		// Ours count from when they were sent, so a few can have left our window and not yet HubSpot's.
		w.others = limit - remaining - len(w.sent)
		if w.others > 0 && (w.inherits || len(w.sent) < limit/10 && w.others < limit/4) {
			// With few of ours under way, the count is exact: another worker has planned the run, or has handed it over.
			w.sent, w.others = append(w.sent, slices.Repeat([]time.Time{time.Now()}, w.others)...), 0
		} else if w.others < limit/4 {
			w.others = 0
		}
	}
	w.inherits = false
	if !w.learns || !ok || limit <= 0 {
		return
	}
	w.limit = cmp.Or(w.tiers[limit], limit)
	if ms, ok := headerInt(header, "X-HubSpot-RateLimit-Interval-Milliseconds"); ok && ms > 0 {
		w.period = time.Duration(ms) * time.Millisecond
	}
}

func (w *window) throttled(until time.Time) { w.spreadUntil = until.Add(w.period) }

// spacing spreads requests evenly. Other integrations share the search limit
// and replies do not say how much is left, so the rate drops by a quarter on a
// 429, and takes a hundred answers to regain that.
type spacing struct {
	rate, ceiling float64 // per second
	last          time.Time
}

func newSpacing(perSecond float64) *spacing { return &spacing{rate: perSecond, ceiling: perSecond} }

func (s *spacing) next() time.Time {
	return s.last.Add(withMargin(time.Duration(float64(time.Second) / s.rate)))
}

func (s *spacing) took(at time.Time)    { s.last = at }
func (s *spacing) answered(http.Header) { s.rate = min(s.rate+s.ceiling/400, s.ceiling) }
func (s *spacing) throttled(time.Time)  { s.rate = max(s.rate*0.75, s.ceiling/8) }
