package hubspotsim

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"
)

// List is a set of records of one type.
type List struct {
	ID               string    `json:"listId"`
	Name             string    `json:"name"`
	ObjectTypeID     string    `json:"objectTypeId"`
	ProcessingType   string    `json:"processingType"` // MANUAL, DYNAMIC or SNAPSHOT
	ProcessingStatus string    `json:"processingStatus"`
	Version          int       `json:"listVersion"`
	CreatedByID      string    `json:"createdById,omitzero"`
	UpdatedByID      string    `json:"updatedById,omitzero"`
	CreatedAt        time.Time `json:"createdAt"`
	UpdatedAt        time.Time `json:"updatedAt"`
	FiltersUpdatedAt time.Time `json:"filtersUpdatedAt,omitzero"`

	Size     int  `json:"-"` // served as additionalProperties.hs_list_size
	Unserved bool `json:"-"` // it is listed, but its memberships give 400
}

// Membership is a record's place in a list.
type Membership struct {
	RecordID int64     `json:"recordId,string"`
	AddedAt  time.Time `json:"membershipTimestamp"`
}

type storedList struct {
	List
	members series[Membership] // by ascending record id
}

func (l List) key() string { return l.ID }

func (s *Server) defineLists() {
	l, spec := &s.lookups, s.options.Lookups
	l.lists = generate(spec.Lists+spec.UnservedLists, func(i int) storedList {
		list := List{
			ID: idText(int64(i + 1)), Name: l.entryName("List", i), ProcessingStatus: "COMPLETE", Version: 1 + i%4,
			ProcessingType: []string{"DYNAMIC", "MANUAL", "SNAPSHOT"}[i%3], CreatedByID: idText(userID(i % 2)),
		}
		if list.CreatedAt, list.UpdatedAt = entryTimes(i); list.ProcessingType == "DYNAMIC" {
			list.FiltersUpdatedAt, list.UpdatedByID = list.UpdatedAt, list.CreatedByID
		}
		if i >= spec.Lists {
			list.ObjectTypeID, list.Unserved = s.TypeID("leads"), true
			return storedList{List: list}
		}
		t := s.mustType([]string{contactsID, companiesID, dealsID}[i%3])
		list.ObjectTypeID, list.Size = t.id, spec.MembersPerList
		return storedList{list, t.members(list.Size, mix(l.seed+uint64(i)))}
	})
}

// members is a run of generated records. Where the type has too few, it goes on with ids that no record has.
func (t *objectType) members(count int, h uint64) series[Membership] {
	first, unused := int(h%uint64(max(t.count-count, 0)+1)), t.lastID+1e9
	return series[Membership]{count, func(i int) Membership {
		m := Membership{unused + int64(i), utc(firstModified + int64(mix(h+uint64(i))%yearMillis))}
		if first+i < t.count {
			m.RecordID = t.idAt(first + i)
		}
		return m
	}}
}

// Lists returns the lists, unserved ones included.
func (s *Server) Lists() (lists []List) {
	for _, stored := range snapshot(s, &s.lookups.lists) {
		lists = append(lists, stored.List)
	}
	return lists
}

// Memberships yields the members of a list by ascending record id, and none of a list that is not served.
func (s *Server) Memberships(listID string) iter.Seq[Membership] {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var members series[Membership]
	if list := findEntry(s.lookups.lists, listID); list != nil && !list.Unserved {
		members = list.members
	}
	return members.all()
}

// AddList adds a list, by default a manual one of contacts, with these members.
func (s *Server) AddList(list List, members ...Membership) List {
	members = slices.SortedFunc(slices.Values(members), func(a, b Membership) int { return cmp.Compare(a.RecordID, b.RecordID) })
	for i := range members {
		s.stamp(&members[i].AddedAt)
	}
	list.ObjectTypeID, list.ProcessingType = cmp.Or(list.ObjectTypeID, contactsID), cmp.Or(list.ProcessingType, "MANUAL")
	list.ProcessingStatus, list.Version, list.Size = cmp.Or(list.ProcessingStatus, "COMPLETE"), cmp.Or(list.Version, 1), len(members)
	stored := storedList{list, seriesOf(members)}
	return addEntry(s, &s.lookups.lists, &stored, &stored.ID, &stored.CreatedAt, &stored.UpdatedAt).List
}

// DeleteList removes a list, which shifts the offsets of a search. Its memberships then give 404.
func (s *Server) DeleteList(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if findEntry(s.lookups.lists, id) == nil {
		return fmt.Errorf("the account has no list %q", id)
	}
	s.lookups.lists = slices.DeleteFunc(s.lookups.lists, func(l storedList) bool { return l.ID == id })
	return nil
}

// RefuseList keeps a list listed, but makes its memberships give 400.
func (s *Server) RefuseList(id string) error {
	return changeEntry(s, &s.lookups.lists, "list", id, func(l *storedList) { l.Unserved = true })
}
