package hubspotsim

import (
	"cmp"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Stats count the requests that have been answered.
type Stats struct {
	Requests    int
	ByFamily    map[Family]int
	ByStatus    map[int]int
	Faults      map[Fault]int // injected ones
	RateLimited int           // 429s that the limits caused; ByStatus has the injected ones too
}

// bucket names the burst limit that a request counts against.
type bucket int

const (
	general bucket = iota
	searches
	associations
)

// unlimited is what replies advertise in place of a limit that is off.
const unlimited = 100_000_000

// window is a rolling burst limit.
type window struct {
	limit int
	span  time.Duration
	calls []time.Time // oldest first
}

func (w *window) remaining(now time.Time) int {
	for len(w.calls) > 0 && now.Sub(w.calls[0]) >= w.span {
		w.calls = w.calls[1:]
	}
	return w.limit - len(w.calls)
}

// traffic meters and counts requests.
type traffic struct {
	mu         sync.Mutex
	limits     Limits
	hideLimits bool
	windows    [3]window
	arrived    int
	stats      Stats

	resetsAt               time.Time
	used, usedAssociations int
}

func (t *traffic) start(o Options) {
	l := o.Limits
	l.Daily, l.DailyAssociations = cmp.Or(l.Daily, unlimited), cmp.Or(l.DailyAssociations, unlimited)
	t.limits, t.hideLimits, t.stats = l, o.Quirks.AssociationsHideLimits, emptyStats()
	t.windows = [...]window{
		general:      {limit: cmp.Or(l.General, unlimited), span: l.Window},
		searches:     {limit: cmp.Or(l.Search, unlimited) - l.OtherSearches, span: l.Window / 10},
		associations: {limit: cmp.Or(l.Associations, unlimited), span: l.Window},
	}
}

func emptyStats() Stats {
	return Stats{ByFamily: map[Family]int{}, ByStatus: map[int]int{}, Faults: map[Fault]int{}}
}

func (t *traffic) arrive() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.arrived++
	return t.arrived
}

func (t *traffic) count(family Family, status int, fault Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stats.Requests++
	t.stats.ByFamily[family]++
	t.stats.ByStatus[status]++
	if fault != NoFault {
		t.stats.Faults[fault]++
	}
}

func (t *traffic) startDay(resetsAt time.Time) {
	if !resetsAt.Equal(t.resetsAt) {
		t.resetsAt, t.used, t.usedAssociations = resetsAt, 0, 0
	}
}

// spend charges a request to its limits, or refuses it, and sets the rate
// headers. An OAuth app has no daily quota.
func (t *traffic) spend(b bucket, resetsAt time.Time, header http.Header, oauth bool) (refusal *apiError) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.startDay(resetsAt)
	now, w := time.Now(), &t.windows[b]
	switch {
	case !oauth && (t.used >= t.limits.Daily || b == associations && t.usedAssociations >= t.limits.DailyAssociations):
		refusal = dailyError()
	case w.remaining(now) <= 0:
		refusal = burstError(b, b != searches || t.stats.RateLimited%2 == 0)
	case oauth:
		w.calls = append(w.calls, now)
	default:
		w.calls = append(w.calls, now)
		t.used++
		if b == associations {
			t.usedAssociations++
		}
	}
	if refusal != nil {
		t.stats.RateLimited++
	}
	if b == searches {
		return refusal
	}
	if t.hideLimits {
		w = &t.windows[general]
	}
	for name, n := range map[string]int{
		"Max": w.limit, "Remaining": w.remaining(now), "Interval-Milliseconds": int(w.span.Milliseconds()),
		"Secondly": w.limit / 10, "Secondly-Remaining": min(w.limit/10, w.remaining(now)),
		"Daily": t.limits.Daily, "Daily-Remaining": max(t.limits.Daily-t.used, 0),
	} {
		if !oauth || !strings.HasPrefix(name, "Daily") {
			header.Set("X-HubSpot-RateLimit-"+name, strconv.Itoa(n))
		}
	}
	return refusal
}

func dailyError() *apiError {
	return &apiError{code: http.StatusTooManyRequests, ErrorType: "RATE_LIMIT", PolicyName: "DAILY", Message: "You have reached your daily limit."}
}

// burstError is a 429 in either of its shapes.
func burstError(b bucket, withPolicy bool) *apiError {
	e := &apiError{code: http.StatusTooManyRequests, Message: "You have reached your secondly limit."}
	switch {
	case !withPolicy:
		e.Category = "RATE_LIMITS"
	case b == searches:
		e.ErrorType, e.PolicyName = "RATE_LIMIT", "SECONDLY"
	default:
		e.ErrorType, e.PolicyName, e.Message = "RATE_LIMIT", "TEN_SECONDLY_ROLLING", "You have reached your ten_secondly_rolling limit."
	}
	return e
}

func (s *Server) nextMidnight() time.Time {
	year, month, day := s.Now().In(s.zone).Date()
	return time.Date(year, month, day+1, 0, 0, 0, 0, s.zone)
}

// SetDailyUsage sets how much of today's quota is gone, as if other apps had used it.
func (s *Server) SetDailyUsage(requests int) {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.startDay(s.nextMidnight())
	s.traffic.used = requests
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	stats := s.traffic.stats
	stats.ByFamily, stats.ByStatus, stats.Faults = maps.Clone(stats.ByFamily), maps.Clone(stats.ByStatus), maps.Clone(stats.Faults)
	return stats
}

// ResetStats starts the counts again.
func (s *Server) ResetStats() {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.stats = emptyStats()
}
