package hubspot

import (
	"net/http"
	"sync"
	"time"
)

// clockStep is how far a Date header must fall behind the estimate to show
// that a clock was set, rather than that the reply was slow.
const clockStep = 5 * time.Second

// clock follows HubSpot's time. A Date header is rounded down and arrives late,
// so each is a lower bound, and the highest is the best.
type clock struct {
	mu       sync.Mutex
	date     time.Time
	received time.Time
}

func (c *clock) observe(header http.Header) {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if behind := c.estimate().Sub(date); c.date.IsZero() || behind < 0 || behind > clockStep {
		c.date, c.received = date, time.Now()
	}
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.estimate()
}

func (c *clock) estimate() time.Time {
	if c.date.IsZero() {
		return time.Now().UTC()
	}
	return c.date.Add(time.Since(c.received)).UTC()
}
