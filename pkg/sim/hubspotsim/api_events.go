package hubspotsim

import (
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const maxEventPage = 100

func (s *Server) listEventTypes(c *call) *apiError {
	return s.reply(c, object{"eventTypes": s.EventTypes()})
}

// servedEvent finds an event type by its full name only.
func (s *Server) servedEvent(name string) *eventType {
	if e := s.eventNamed(name); e != nil && e.name == name {
		return e
	}
	return nil
}

// eventPage is the part of a type's events that a request asks for.
type eventPage struct {
	start, end place // both exclusive, in the order of step
	step       int
	limit      int
}

func (s *Server) parseEventPage(c *call) (p eventPage, err *apiError) {
	quirks := s.options.Quirks
	if p.limit, err = c.limit(20); err != nil {
		return p, err
	}
	if p.limit > maxEventPage && quirks.EventsRefuseBigPages {
		return p, invalid("limit must be at most %d", maxEventPage)
	}
	p.limit, p.step = min(p.limit, maxEventPage), 1
	if p.start, err = c.eventBound("occurredAfter", math.MinInt64, quirks.EventsAfterInclusive); err != nil {
		return p, err
	}
	if p.end, err = c.eventBound("occurredBefore", math.MaxInt64, !quirks.EventsBeforeInclusive); err != nil {
		return p, err
	}
	reversed := c.Query.Get("sort") == "-occurredAt"
	if reversed || quirks.EventsNewestFirst && !c.Query.Has("sort") {
		p.start, p.end, p.step = p.end, p.start, -1
	}
	// Under sort=-occurredAt HubSpot's paging is broken: here the first page comes again and again.
	if after := c.Query.Get("after"); after != "" && !reversed {
		at, serial, err := openCursor(after)
		if err != nil {
			return p, err
		}
		if cursor := (place{at, int(serial)}); cursor.compare(p.start) == p.step {
			p.start = cursor
		}
	}
	return p, nil
}

// eventBound is the place just before, or else just after, all events at the time in a parameter.
func (c *call) eventBound(parameter string, byDefault int64, before bool) (place, *apiError) {
	if !c.Query.Has(parameter) {
		return place{at: byDefault}, nil
	}
	at, ok := parseTime(c.Query.Get(parameter))
	switch {
	case !ok:
		return place{}, invalid("%s must be an ISO 8601 time", parameter)
	case at == 0:
		return place{}, epochZeroError()
	case before:
		return place{at, -1}, nil
	}
	return place{at, math.MaxInt}, nil
}

func (s *Server) listEvents(c *call) *apiError {
	e := s.servedEvent(c.EventType)
	if e == nil {
		return invalid("eventType must name an event type of this account, not %q", c.EventType)
	}
	if c.Query.Has("objectId") && !c.Query.Has("objectType") {
		return invalid("objectId needs objectType")
	}
	page, err := s.parseEventPage(c)
	if err != nil {
		return err
	}
	wanted := splitNames(c.names("properties"))
	c.out = append(c.out, `{"results":[`...)
	var last place
	more := false
	for event := range e.walk(page.start, page.step) {
		if event.compare(page.end) == page.step {
			break
		}
		if !s.eventMatches(c.Query, event.Event) {
			continue
		}
		if more = page.limit == 0; more {
			break
		}
		c.out = s.appendEvent(c.out, event.Event, wanted)
		c.delay += s.options.Latency.PerRecord
		page.limit, last = page.limit-1, event.place
	}
	c.out = closeList(c.out, ']')
	if more {
		c.out = appendPaging(c.out, url.QueryEscape(sealCursor(last.at, int64(last.serial))))
	}
	c.out = s.closeObject(c.out)
	return nil
}

func (s *Server) eventMatches(query url.Values, event Event) bool {
	for parameter, values := range query {
		name, isProperty := strings.CutPrefix(parameter, "property.")
		switch {
		case isProperty && event.Properties[name] != values[0],
			parameter == "id" && !slices.Contains(values, event.ID),
			parameter == "objectId" && values[0] != idText(event.ObjectID),
			parameter == "objectType" && s.typeInPath(values[0]) != s.typeNamed(event.ObjectTypeID):
			return false
		}
	}
	return true
}

func (s *Server) appendEvent(b []byte, event Event, wanted []string) []byte {
	b = appendString(append(b, `{"objectType":`...), event.ObjectType)
	b = strconv.AppendInt(append(b, `,"objectId":"`...), event.ObjectID, 10)
	b = appendString(append(b, `","eventType":`...), event.Type)
	b = appendTime(append(b, `,"occurredAt":"`...), event.OccurredAt.UnixMilli())
	b = append(appendString(append(b, `","id":`...), event.ID), `,"properties":{`...)
	for _, name := range slices.Sorted(maps.Keys(event.Properties)) {
		if len(wanted) == 0 || slices.Contains(wanted, name) {
			b = append(appendString(append(appendString(b, name), ':'), event.Properties[name]), ',')
		}
	}
	return append(s.closeObject(closeList(b, '}')), ',')
}

func (s *Server) listEventDefinitions(c *call) *apiError {
	limit, err := c.limit(10)
	if err != nil {
		return err
	}
	var all []object
	for _, e := range s.events {
		if e.custom() && strings.Contains(e.spec.Name, c.Query.Get("searchString")) {
			all = append(all, e.definition(c.flag("includeProperties")))
		}
	}
	var from int64
	if after := c.Query.Get("after"); after != "" {
		if from, _, err = openCursor(after); err != nil {
			return err
		}
	}
	rest := all[min(int(from), len(all)):]
	limit = min(limit, maxEventPage, len(rest))
	reply := object{"total": len(all), "results": rest[:limit]}
	if limit < len(rest) {
		reply["paging"] = object{"next": object{"after": url.QueryEscape(sealCursor(from+int64(limit), 0))}}
	}
	return s.reply(c, reply)
}

func (s *Server) getEventDefinition(c *call) *apiError {
	e := s.eventNamed(c.EventType)
	if e == nil || !e.custom() {
		return &apiError{code: http.StatusNotFound, Category: "OBJECT_NOT_FOUND", Message: "No such event definition."}
	}
	return s.reply(c, e.definition(true))
}

func (e *eventType) definition(withProperties bool) object {
	var properties []object
	if withProperties {
		for _, name := range e.defined {
			p := property{Property: Property{Name: name, Label: name, Type: "string", FieldType: "text", Sensitivity: NonSensitive}}
			properties = append(properties, p.definition())
		}
	}
	return object{
		"id": strconv.Itoa(e.number), "objectTypeId": "6-" + strconv.Itoa(e.number), "name": e.spec.Name, "fullyQualifiedName": e.name,
		"labels": object{"singular": e.spec.Name}, "primaryObject": strings.ToUpper(e.object.singular), "primaryObjectId": e.object.id,
		"trackingType": "MANUAL", "archived": false, "properties": properties, "associations": []object{},
	}
}
