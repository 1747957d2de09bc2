package hubspotsim

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/google/uuid"
)

const (
	ownersScope  = "crm.objects.owners.read"
	usersScope   = "settings.users.read"
	teamsScope   = "settings.users.teams.read"
	listsScope   = "crm.lists.read"
	contentScope = "content"
	formsScope   = "forms"
)

// lookups holds what an account has besides records, links and events. The ground
// truth shares the slices and maps inside an entry, so a change replaces them.
type lookups struct {
	seed   uint64
	lastID int64 // of the entries added without one

	owners      []Owner
	users       []User
	teams       []Team
	roles       []Role
	pipelines   map[*objectType][]Pipeline
	lists       []storedList
	emails      []MarketingEmail
	emailEvents emailEvents
	forms       []Form
}

func (s *Server) defineLookups() {
	s.lookups.seed, s.lookups.lastID = hashOf(s.options.Seed, "lookups"), 800_000_000_000
	s.definePeople()
	s.definePipelines()
	s.defineLists()
	s.defineEmails()
	s.defineForms()
	for _, scope := range []string{ownersScope, usersScope, teamsScope, listsScope, contentScope, formsScope} {
		s.scopes[scope] = true
	}
}

// series is entries that are derived from their index on demand.
type series[T any] struct {
	count int
	at    func(int) T
}

func seriesOf[T any](entries []T) series[T] {
	return series[T]{len(entries), func(i int) T { return entries[i] }}
}

func (r series[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range r.count {
			if !yield(r.at(i)) {
				return
			}
		}
	}
}

func generate[T any](count int, at func(int) T) []T {
	return slices.Collect(series[T]{count, at}.all())
}

// entryName is plain for one entry in two, and awkward for the other.
func (l *lookups) entryName(kind string, i int) string {
	if i%2 == 1 {
		return pick(awkwardTexts, hashOf(l.seed+uint64(i), kind))
	}
	return fmt.Sprint(kind, " ", i+1)
}

// entryTimes gives the times at which a generated entry was created and updated.
func entryTimes(i int) (created, updated time.Time) {
	return utc(firstCreated + int64(i)*60_250), utc(firstModified + int64(i)*60_250)
}

func guid(h uint64) string {
	return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, h)).String()
}

// snapshot copies entries under the account's lock.
func snapshot[T any](s *Server, entries *[]T) []T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(*entries)
}

// addEntry appends an entry under the account's lock. Its id and times, which
// point into it, are filled in where they are unset.
func addEntry[T any](s *Server, entries *[]T, entry *T, id *string, times ...*time.Time) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lookups.lastID++
	*id = cmp.Or(*id, idText(s.lookups.lastID))
	s.stamp(times...)
	*entries = append(*entries, *entry)
	return *entry
}

// stamp sets zero times to now, and cuts all to the millisecond.
func (s *Server) stamp(times ...*time.Time) {
	now := s.Now()
	for _, at := range times {
		*at = utc(cmp.Or(*at, now).UnixMilli())
	}
}

// after is now, or the millisecond after a time that is not in the past.
func (s *Server) after(at time.Time) time.Time { return utc(max(s.millis(), at.UnixMilli()+1)) }

type keyed interface{ key() string }

// findEntry returns the entry with an id, or nil.
func findEntry[T keyed](entries []T, id string) *T {
	if at := slices.IndexFunc(entries, func(entry T) bool { return entry.key() == id }); at >= 0 {
		return &entries[at]
	}
	return nil
}

// changeEntry runs a change to one entry under the account's lock.
func changeEntry[T keyed](s *Server, entries *[]T, kind, id string, change func(*T)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry := findEntry(*entries, id)
	if entry == nil {
		return fmt.Errorf("the account has no %s %q", kind, id)
	}
	change(entry)
	return nil
}
