package hubspotsim

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"
)

// Event is one occurrence of an event type.
type Event struct {
	ID           string
	Type         string // as served, such as "pe4242424_test_drive"
	ObjectType   string // as served, such as "CONTACT"
	ObjectTypeID string
	ObjectID     int64
	OccurredAt   time.Time
	Properties   map[string]string // values are often empty
}

// eventType holds generated events, derived on demand, and those added later.
type eventType struct {
	spec    EventSpec
	name    string
	number  int
	seed    uint64
	object  *objectType
	defined []string // property names
	added   []placedEvent
}

// place orders events: by time, and then by when the account learnt of them.
type place struct {
	at     int64
	serial int
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.at, q.at), cmp.Compare(p.serial, q.serial))
}

type placedEvent struct {
	place
	Event
}

func (s *Server) defineEvents() {
	for i, spec := range s.options.Events {
		e := &eventType{
			spec: spec, name: spec.Name, number: 7001 + i, seed: hashOf(s.options.Seed, spec.Name),
			object: s.mustType(cmp.Or(spec.ObjectType, contactsID)), defined: slices.Concat(spec.Properties, spec.Rare),
		}
		if e.custom() {
			e.name = fmt.Sprintf("pe%d_%s", s.options.PortalID, spec.Name)
		}
		s.events = append(s.events, e)
	}
}

func (e *eventType) custom() bool { return !strings.HasPrefix(e.spec.Name, "e_") }

// placeOf puts generated events three to a whole second, so that time bounds and page ends fall on ties.
func (e *eventType) placeOf(i int) place {
	gap := max(yearMillis/1000/int64(e.spec.Count/3+1), 1) * 1000
	return place{firstModified + int64(i/3)*gap, i}
}

func (e *eventType) blank(p place) Event {
	return Event{
		ID: fmt.Sprintf("%s-%x-%d", e.name, uint32(e.seed), p.serial), Type: e.name,
		ObjectType: strings.ToUpper(e.object.singular), ObjectTypeID: e.object.id, OccurredAt: utc(p.at),
	}
}

func (e *eventType) generated(i int) placedEvent {
	p, h := e.placeOf(i), mix(e.seed+uint64(i))
	event := e.blank(p)
	event.ObjectID = e.object.someID(h)
	event.Properties = make(map[string]string, len(e.spec.Properties))
	for _, name := range e.spec.Properties {
		switch h = mix(h); {
		case h%10 == 0:
		case h%10 == 1:
			event.Properties[name] = ""
		case h%10 == 2 && e.spec.Awkward:
			event.Properties[name] = pick(awkwardTexts, h)
		default:
			event.Properties[name] = eventValue(name, h)
		}
	}
	if i == e.spec.Count*3/5 {
		for _, name := range e.spec.Rare {
			event.Properties[name] = eventValue(name, h)
		}
	}
	return placedEvent{p, event}
}

// someID is the id of some generated record, or of none if the type is empty.
func (t *objectType) someID(h uint64) int64 {
	if t.count == 0 {
		return 1
	}
	return t.idAt(int(h % uint64(t.count)))
}

func eventValue(name string, h uint64) string {
	switch name {
	case "hs_url", "hs_referrer":
		return "https://www.example.com/" + pick(words, h)
	case "hs_city":
		return pick(cities, h)
	case "hs_browser":
		return pick([]string{"Chrome", "Edge", "Firefox", "Safari"}, h)
	}
	return string(anyWords(nil, nil, h))
}

// walk yields the events past a place, later ones (step 1) or earlier ones (step -1).
func (e *eventType) walk(past place, step int) iter.Seq[placedEvent] {
	return func(yield func(placedEvent) bool) {
		start := func(n int, at func(int) place) int {
			if step > 0 {
				return sort.Search(n, func(i int) bool { return at(i).compare(past) > 0 })
			}
			return sort.Search(n, func(i int) bool { return at(i).compare(past) >= 0 }) - 1
		}
		g := start(e.spec.Count, e.placeOf)
		a := start(len(e.added), func(i int) place { return e.added[i].place })
		for {
			moreGenerated, moreAdded := 0 <= g && g < e.spec.Count, 0 <= a && a < len(e.added)
			var next placedEvent
			switch {
			case moreAdded && (!moreGenerated || e.added[a].compare(e.placeOf(g)) != step):
				next = e.added[a]
				next.Properties = maps.Clone(next.Properties)
				a += step
			case moreGenerated:
				next = e.generated(g)
				g += step
			default:
				return
			}
			if !yield(next) {
				return
			}
		}
	}
}
