package hubspotsim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
)

var emailOrders = map[string]func(a, b MarketingEmail) int{
	"name":      func(a, b MarketingEmail) int { return cmp.Compare(a.Name, b.Name) },
	"createdAt": func(a, b MarketingEmail) int { return a.CreatedAt.Compare(b.CreatedAt) },
	"updatedAt": func(a, b MarketingEmail) int { return a.UpdatedAt.Compare(b.UpdatedAt) },
}

// allows reports whether a query has no such filter, or one with this value.
func (c *call) allows(parameter, value string) bool {
	return !c.Query.Has(parameter) || c.Query.Get(parameter) == value
}

func (s *Server) listMarketingEmails(c *call) *apiError {
	bounds := map[string]int64{"createdAfter": math.MinInt64, "updatedAfter": math.MinInt64, "updatedBefore": math.MaxInt64}
	for parameter := range bounds {
		if !c.Query.Has(parameter) {
			continue
		}
		at, err := time.Parse(time.RFC3339, c.Query.Get(parameter))
		if err != nil {
			return invalid("%s must be an ISO 8601 time", parameter)
		}
		bounds[parameter] = at.UnixMilli()
	}
	emails := s.lookups.emails
	if c.Query.Has("sort") {
		emails = slices.Clone(emails)
		if err := sortBy(emails, emailOrders, c.Query.Get("sort")); err != nil {
			return err
		}
	}
	type served struct {
		MarketingEmail
		Stats object `json:"stats,omitzero"`
	}
	var stats object
	if c.flag("includeStats") {
		stats = object{"counters": object{"sent": 200, "open": 50}, "ratios": object{"openratio": 25.0}}
	}
	return replyPage(s, c, pageSize{100, 300}, seriesOf(emails), func(e MarketingEmail) (served, bool) {
		updated := e.UpdatedAt.UnixMilli()
		return served{e, stats}, e.Archived == c.flag("archived") && c.allows("type", e.Type) && (stats == nil || e.IsPublished) &&
			e.CreatedAt.UnixMilli() > bounds["createdAfter"] && bounds["updatedAfter"] < updated && updated < bounds["updatedBefore"]
	})
}

// readMillis reads a time filter, if the query has it.
func (c *call) readMillis(parameter string, into *int64) *apiError {
	if !c.Query.Has(parameter) {
		return nil
	}
	millis, ok := parseID(c.Query.Get(parameter))
	switch {
	case !ok:
		return invalid("%s must be in milliseconds", parameter)
	case millis == 0:
		return epochZeroError()
	}
	*into = millis
	return nil
}

// parseEmailEventPage reads a window whose bounds are both inclusive, to be walked from its end.
func parseEmailEventPage(c *call) (p eventPage, err *apiError) {
	p.step = -1
	if p.limit, err = (pageSize{10, 1000}).of(c); err != nil {
		return p, err
	}
	p.start, p.end = place{math.MaxInt64, math.MaxInt}, place{math.MinInt64, -1}
	if err = cmp.Or(c.readMillis("endTimestamp", &p.start.at), c.readMillis("startTimestamp", &p.end.at)); err != nil {
		return p, err
	}
	if offset := c.Query.Get("offset"); offset != "" {
		at, serial, err := openCursor(offset)
		if err != nil {
			return p, invalid("Invalid offset")
		}
		if cursor := (place{at, int(serial)}); cursor.compare(p.start) == p.step {
			p.start = cursor
		}
	}
	return p, nil
}

func (c *call) wantsEmailEvent(e EmailEvent) bool {
	byBot := e.Filtered != nil && *e.Filtered
	return c.allows("eventType", e.Type) && c.allows("recipient", e.Recipient) &&
		c.allows("campaignId", strconv.FormatInt(e.EmailCampaignID, 10)) && (!byBot || !c.flag("excludeFilteredEvents"))
}

// listEmailEvents gives an offset on every page, so only hasMore tells the last.
func (s *Server) listEmailEvents(c *call) *apiError {
	page, err := parseEmailEventPage(c)
	if err != nil {
		return err
	}
	type served struct {
		EmailEvent
		Millis int64 `json:"created"`
	}
	events, last, more := &s.lookups.emailEvents, page.start, false
	c.out = append(c.out, `{"events":[`...)
	for next := range events.order.walk(page.start, page.step) {
		if next.compare(page.end) == page.step {
			break
		}
		event := events.at(next.place)
		if !c.wantsEmailEvent(event) {
			continue
		}
		if more = page.limit == 0; more {
			break
		}
		appendEntry(s, c, served{event, next.at})
		page.limit, last = page.limit-1, next.place
	}
	c.out = fmt.Appendf(closeList(c.out, ']'), `,"hasMore":%t,"offset":"%s"`, more, sealCursor(last.at, int64(last.serial)))
	c.out = s.closeObject(c.out)
	return nil
}
