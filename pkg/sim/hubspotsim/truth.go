package hubspotsim

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
)

// Record is what a client that reads everything should find in a record.
// Sensitive and archived properties are left out.
type Record struct {
	TypeID     string
	ID         int64
	CreatedAt  time.Time
	UpdatedAt  time.Time
	ArchivedAt time.Time             // zero for a live record
	Values     map[string]string     // only those that are not empty
	History    map[string][]Revision // newest first, clearings included
}

// Link is the association of two live records, with all of its types.
type Link struct {
	FromID, ToID int64
	Types        []AssociationType
}

// mustType is for names that the programmer chose, in options and in ground truth calls.
func (s *Server) mustType(name string) *objectType {
	t := s.typeNamed(name)
	if t == nil {
		panic(fmt.Sprintf("hubspotsim: the account has no object type %q", name))
	}
	return t
}

// TypeID gives the id of a type, such as "0-1". Like every ground truth method,
// it takes a name or an id, and panics if the account has no such type.
func (s *Server) TypeID(typeName string) string { return s.mustType(typeName).id }

// stream yields what each call of next returns until that is empty. It holds
// the lock only during next, so the loop's body may change the account.
func stream[T any](s *Server, start func() (next func() []T)) iter.Seq[T] {
	return func(yield func(T) bool) {
		next := start()
		for {
			s.mu.RLock()
			batch := next()
			s.mu.RUnlock()
			if len(batch) == 0 {
				return
			}
			for _, item := range batch {
				if !yield(item) {
					return
				}
			}
		}
	}
}

const streamBatch = 64

// streamRecords yields what view makes of each record in a state, by ascending id.
func streamRecords[T any](s *Server, t *objectType, want state, view func(*record) []T) iter.Seq[T] {
	return stream(s, func() func() []T {
		var from int64
		return func() (batch []T) {
			for r := range t.walk(from, 1, want) {
				from = r.id + 1
				if batch = append(batch, view(&r)...); len(batch) >= streamBatch {
					break
				}
			}
			return batch
		}
	})
}

// IDs yields the ids of the live records of a type, ascending.
func (s *Server) IDs(typeName string) iter.Seq[int64] {
	return streamRecords(s, s.mustType(typeName), live, func(r *record) []int64 { return []int64{r.id} })
}

// Records yields the live records of a type by ascending id.
func (s *Server) Records(typeName string) iter.Seq[Record] { return s.records(typeName, live) }

// ArchivedRecords yields the records in a type's recycle bin by ascending id.
func (s *Server) ArchivedRecords(typeName string) iter.Seq[Record] {
	return s.records(typeName, archived)
}

func (s *Server) records(typeName string, want state) iter.Seq[Record] {
	t := s.mustType(typeName)
	return streamRecords(s, t, want, func(r *record) []Record { return []Record{t.truth(r)} })
}

// Record returns one live record.
func (s *Server) Record(typeName string, id int64) (Record, bool) {
	t := s.mustType(typeName)
	s.mu.RLock()
	defer s.mu.RUnlock()
	r := t.find(id)
	if r.state != live {
		return Record{}, false
	}
	return t.truth(&r), true
}

func (t *objectType) truth(r *record) Record {
	out := Record{
		TypeID: t.id, ID: r.id, CreatedAt: utc(r.created), UpdatedAt: utc(r.updated),
		Values: map[string]string{}, History: map[string][]Revision{},
	}
	if r.state == archived {
		out.ArchivedAt = utc(r.archivedAt)
	}
	for _, p := range t.properties {
		if p.Archived || p.Sensitivity != NonSensitive || !r.isSet(p) {
			continue
		}
		history := t.history(r, p)
		out.History[p.Name] = history
		if history[0].Value != "" {
			out.Values[p.Name] = history[0].Value
		}
	}
	return out
}

// Properties returns every property of a type, sensitive and archived ones included.
func (s *Server) Properties(typeName string) []Property {
	t := s.mustType(typeName)
	s.mu.RLock()
	defer s.mu.RUnlock()
	all := make([]Property, len(t.properties))
	for i, p := range t.properties {
		all[i] = p.Property
		all[i].Options = slices.Clone(p.Options)
	}
	return all
}

// Links yields the links from one type to another, ordered by both ids.
func (s *Server) Links(fromType, toType string) iter.Seq[Link] {
	from := s.mustType(fromType)
	d := from.links[s.mustType(toType)]
	return streamRecords(s, from, live, func(r *record) (links []Link) {
		for _, l := range d.linksOf(r) {
			links = append(links, Link{r.id, l.to, slices.Collect(d.typesIn(l.types))})
		}
		return links
	})
}

// AssociationTypes returns the association definitions from one type to another.
func (s *Server) AssociationTypes(fromType, toType string) []AssociationType {
	if d := s.mustType(fromType).links[s.mustType(toType)]; d != nil {
		return slices.Clone(d.types)
	}
	return nil
}

// EventTypes returns the names of the event types as they are served.
func (s *Server) EventTypes() []string {
	names := make([]string, len(s.events))
	for i, e := range s.events {
		names[i] = e.name
	}
	return names
}

// Events yields the events of a type, oldest first. A custom type's prefix is optional.
func (s *Server) Events(eventType string) iter.Seq[Event] {
	e := s.eventNamed(eventType)
	if e == nil {
		panic(fmt.Sprintf("hubspotsim: the account has no event type %q", eventType))
	}
	return stream(s, func() func() []Event {
		past := place{at: math.MinInt64}
		return func() (batch []Event) {
			for event := range e.walk(past, 1) {
				past = event.place
				if batch = append(batch, event.Event); len(batch) == streamBatch {
					break
				}
			}
			return batch
		}
	})
}
