package hubspot

import (
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // containers often have no zone database
)

// resetGrace is how long after midnight a reply may still describe the day before.
const resetGrace = 5 * time.Minute

// quota holds calls back once the account has used its share of the day.
type quota struct {
	share float64
	// recheck is how long a finding stands before a request may test it, so
	// that a raised quota is noticed.
	recheck time.Duration

	mu      sync.Mutex
	zone    *time.Location // nil while unknown
	reason  string
	spentAt time.Time
	// The last reply that told of the quota.
	daily, left int
	toldAt      time.Time
}

func (q *quota) setZone(zone *time.Location) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.zone = zone
}

// observe reads the daily headers, which search and OAuth replies lack.
func (q *quota) observe(header http.Header, now time.Time) {
	daily, hasDaily := headerInt(header, "X-HubSpot-RateLimit-Daily")
	left, hasLeft := headerInt(header, "X-HubSpot-RateLimit-Daily-Remaining")
	if !hasDaily || !hasLeft || daily <= 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.daily, q.left, q.toldAt = daily, left, now
	if used := daily - left; float64(used) >= q.share*float64(daily) {
		q.spentAt, q.reason = now, fmt.Sprintf("the account has used %d of its %d daily API calls, and the rest is left "+
			"to other integrations (raise hubspot.limits.daily_share to use more)", used, daily)
	}
}

// Quota is the account's daily calls and how many were left, as HubSpot last said. It is zero until then.
func (c *Client) Quota() (daily, left int, at time.Time) {
	c.quota.mu.Lock()
	defer c.quota.mu.Unlock()
	return c.quota.daily, c.quota.left, c.quota.toldAt
}

// exhausted records that HubSpot refused a call for the day, and returns the wait.
func (q *quota) exhausted(now time.Time) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.spentAt, q.reason = now, "the account has used all of its daily API calls"
	return &WaitError{Until: nextReset(now, q.zone), Reason: q.reason}
}

// check returns a WaitError while calls are held back.
func (q *quota) check(now time.Time) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.spentAt.IsZero() || now.Sub(q.spentAt) >= q.recheck {
		return nil
	}
	if until := nextReset(q.spentAt, q.zone); now.Before(until) {
		return &WaitError{Until: until, Reason: q.reason}
	}
	return nil
}

// nextReset is when to try again after finding the quota spent: at midnight in
// the account's zone or, without a zone, on the hour.
func nextReset(now time.Time, zone *time.Location) time.Time {
	if zone == nil {
		return now.Truncate(time.Hour).Add(time.Hour)
	}
	year, month, day := now.In(zone).Date()
	if settled := startOfDay(year, month, day, zone).Add(resetGrace); now.Before(settled) {
		return settled
	}
	return startOfDay(year, month, day+1, zone)
}

func startOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if start.Hour() == 23 { // summer time skips midnight here
		return start.Add(time.Hour)
	}
	return start
}

func headerInt(header http.Header, name string) (int, bool) {
	n, err := strconv.Atoi(header.Get(name))
	return n, err == nil
}
