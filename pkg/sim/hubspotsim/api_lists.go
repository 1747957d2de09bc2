package hubspotsim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const maxListPage, maxListOffset = 500, 10_000

type listSearch struct {
	Offset          int      `json:"offset"`
	Count           int      `json:"count"`
	ObjectTypeID    string   `json:"objectTypeId"`
	ProcessingTypes []string `json:"processingTypes"`
	ListIDs         []scalar `json:"listIds"`
	Sort            string   `json:"sort"`
}

func (q listSearch) matches(l List) bool {
	return (q.ObjectTypeID == "" || q.ObjectTypeID == l.ObjectTypeID) &&
		(len(q.ProcessingTypes) == 0 || slices.Contains(q.ProcessingTypes, l.ProcessingType)) &&
		(len(q.ListIDs) == 0 || slices.Contains(q.ListIDs, scalar(l.ID)))
}

var listOrders = map[string]func(a, b List) int{
	"HS_LIST_ID":    func(a, b List) int { return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID)) },
	"HS_UPDATED_AT": func(a, b List) int { return a.UpdatedAt.Compare(b.UpdatedAt) },
}

// sortBy sorts entries by the order with a name, which a leading "-" reverses.
func sortBy[T any](entries []T, orders map[string]func(a, b T) int, sort string) *apiError {
	name, reversed := strings.CutPrefix(sort, "-")
	if orders[name] == nil {
		return invalid("Cannot sort by %q", sort)
	}
	if slices.SortStableFunc(entries, orders[name]); reversed {
		slices.Reverse(entries)
	}
	return nil
}

// searchLists has the least stable order by default, since HubSpot promises none.
func (s *Server) searchLists(c *call) *apiError {
	q := listSearch{Count: 20}
	if err := c.decode(&q); err != nil {
		return err
	}
	switch {
	case q.Count < 1 || q.Count > maxListPage:
		return invalid("count must be from 1 to %d", maxListPage)
	case q.Offset < 0 || q.Offset >= maxListOffset:
		return invalid("offset must be below %d", maxListOffset)
	}
	found := s.listsWhere(q.matches)
	if err := sortBy(found, listOrders, cmp.Or(q.Sort, "-HS_UPDATED_AT")); err != nil {
		return err
	}
	end := min(q.Offset+q.Count, maxListOffset, len(found))
	s.appendLists(c, found[min(q.Offset, end):end])
	c.out = s.closeObject(fmt.Appendf(c.out, `,"hasMore":%t,"offset":%d,"total":%d`, end < len(found), end, len(found)))
	return nil
}

// getLists does not enumerate: without listIds it finds nothing.
func (s *Server) getLists(c *call) *apiError {
	ids := splitNames(c.names("listIds"))
	s.appendLists(c, s.listsWhere(func(l List) bool { return slices.Contains(ids, l.ID) }))
	c.out = s.closeObject(c.out)
	return nil
}

func (s *Server) listsWhere(matches func(List) bool) (found []List) {
	for _, stored := range s.lookups.lists {
		if matches(stored.List) {
			found = append(found, stored.List)
		}
	}
	return found
}

// appendLists starts a reply, and leaves its object open.
func (s *Server) appendLists(c *call, lists []List) {
	type served struct {
		List
		Additional map[string]string `json:"additionalProperties"`
	}
	c.out = append(c.out, `{"lists":[`...)
	for _, l := range lists {
		appendEntry(s, c, served{l, map[string]string{"hs_list_size": strconv.Itoa(l.Size)}})
	}
	c.out = closeList(c.out, ']')
}

func (s *Server) listMemberships(c *call) *apiError {
	id := c.http.PathValue("list")
	list := findEntry(s.lookups.lists, id)
	switch {
	case list == nil:
		return notFound("list", id)
	case list.Unserved:
		return invalid("Object type %s of list %s is not valid for this account", list.ObjectTypeID, id)
	}
	return replyPage(s, c, pageSize{100, 250}, list.members, asItIs)
}
