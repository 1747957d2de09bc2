package hubspot

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// HubSpot's caps on one call.
const (
	MaxPage        = 100    // records in List or BatchRead
	MaxHistoryPage = 50     // the same, with history
	MaxSearchPage  = 200    // records in Search
	MaxSearchDepth = 10_000 // a search's Offset plus Limit
	MaxLinkInputs  = 1_000  // inputs to Links
)

// Record is one CRM record. Its texts share one allocation, so clone any that
// is to outlive the rest.
type Record struct {
	ID                   int64
	CreatedAt, UpdatedAt time.Time
	// ArchivedAt is zero for a live record.
	ArchivedAt time.Time
	// Gone says that the id no longer names a live record, and nothing else is set.
	Gone bool
	// Values holds the filled values only, in the order of the reply.
	Values []Value
	// History keeps each property's revisions together, newest first.
	History []Revision
}

// Value returns a property's text, which is empty if the record has none.
func (r *Record) Value(name string) string {
	if i := slices.IndexFunc(r.Values, func(v Value) bool { return v.Name == name }); i >= 0 {
		return r.Values[i].Text
	}
	return ""
}

// MergedIDs returns the ids of the records that were merged into this one, if that property was read.
func (r *Record) MergedIDs() (ids []int64) {
	for text := range strings.SplitSeq(r.Value("hs_merged_object_ids"), ";") {
		if id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil && id != r.ID && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Value is a property's value, as HubSpot's text.
type Value struct{ Name, Text string }

// Revision is a value that a property was given. An empty Text is a clearing.
// What HubSpot leaves out is zero.
type Revision struct {
	Name, Text           string
	At                   time.Time
	SourceType, SourceID string
	UserID               int64
}

// Page is one page of records.
type Page struct {
	Records []Record
	// Next is the cursor of the following page, or "" at the end.
	Next string
	// Total is the number of records that a search matches.
	Total int

	notFound []text // the inputs of a batch read that HubSpot says it lacks
}

// List reads a page of records, from the cursor after or from the start.
// A limit of zero asks for as many as HubSpot allows.
func (c *Client) List(ctx context.Context, typeID string, after string, limit int, s *Selection) (Page, error) {
	t, s := describe(typeID), s.orIDs()
	most := MaxPage
	if s.history {
		most = MaxHistoryPage
	}
	query := "limit=" + strconv.Itoa(cmp.Or(limit, most))
	if after != "" {
		query += "&after=" + url.QueryEscape(after)
	}
	return c.readRecords(ctx, s, after, request{
		what: "list " + t.Name, scope: t.Scope, path: pathObjects.with(typeID), query: query + "&" + s.query,
	})
}

// Query selects records for Search, which always sorts them by id. Each From
// bound is inclusive, each Before bound exclusive, and a zero bound is open.
type Query struct {
	FromID, BeforeID             int64
	ModifiedFrom, ModifiedBefore time.Time
	// Limit defaults to MaxSearchPage.
	Offset, Limit int
}

func (q Query) body(t ObjectType, s *Selection) []byte {
	var filters []string
	// HubSpot answers 500 to a time of exactly epoch 0, so that bound is open too.
	bound := func(property, operator string, value int64) {
		if value > 0 {
			filters = append(filters, fmt.Sprintf(`{"propertyName":%s,"operator":"%s","value":"%d"}`,
				appendQuoted(nil, property), operator, value))
		}
	}
	bound(idProperty, "GTE", q.FromID)
	bound(idProperty, "LT", q.BeforeID)
	bound(t.ModifiedProperty, "GTE", q.ModifiedFrom.UnixMilli())
	if !q.ModifiedBefore.IsZero() {
		bound(t.ModifiedProperty, "LT", max(q.ModifiedBefore.UnixMilli(), 1))
	}
	groups := ""
	if len(filters) > 0 {
		groups = `{"filters":[` + strings.Join(filters, ",") + `]}`
	}
	body := fmt.Appendf(nil, `{"filterGroups":[%s],"sorts":[{"propertyName":"%s","direction":"ASCENDING"}],"limit":%d,`,
		groups, idProperty, cmp.Or(q.Limit, MaxSearchPage))
	if q.Offset > 0 {
		body = fmt.Appendf(body, `"after":"%d",`, q.Offset)
	}
	return append(append(body, s.members...), '}')
}

// Search reads a page from the search index, which lags behind writes. It has
// no history, and refuses a selection that asks for it.
func (c *Client) Search(ctx context.Context, t ObjectType, q Query, s *Selection) (Page, error) {
	if s = s.orIDs(); s.history {
		return Page{}, permanentError("search cannot return history; search for ids and batch read them")
	}
	return c.readRecords(ctx, s, "", request{
		what: "search " + cmp.Or(t.Name, t.ID), scope: t.Scope, budget: Search, path: pathSearch.with(t.ID), body: q.body(t, s),
	})
}

// BatchRead reads records by id, in no particular order. Ids that no longer
// exist are left out, and a merged id brings its survivor, whose id may not
// have been asked for.
func (c *Client) BatchRead(ctx context.Context, typeID string, ids []int64, s *Selection) ([]Record, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	t, s := describe(typeID), s.orIDs()
	inputs := make([]LinkCursor, len(ids))
	for i, id := range ids {
		inputs[i].ID = id
	}
	body := append(appendInputs([]byte("{"), inputs), ',')
	page, err := c.readRecords(ctx, s, "", request{
		what: "read " + t.Name, scope: t.Scope, path: pathBatchRead.with(typeID), body: append(append(body, s.members...), '}'),
	})
	return page.Records, err
}

// appendInputs appends the inputs member of a batch read.
func appendInputs(body []byte, inputs []LinkCursor) []byte {
	body = append(body, `"inputs":[`...)
	for i, input := range inputs {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(strconv.AppendInt(append(body, `{"id":"`...), input.ID, 10), '"')
		if input.After != "" {
			body = appendQuoted(append(body, `,"after":`...), input.After)
		}
		body = append(body, '}')
	}
	return append(body, ']')
}

func (c *Client) readRecords(ctx context.Context, s *Selection, sent string, req request) (Page, error) {
	var page Page
	if s.archived {
		req.query = strings.TrimSuffix("archived=true&"+req.query, "&")
	}
	req.decode = func(r reply) error {
		decoded, err := decodeRecords(r.body, s)
		if err != nil {
			return err
		}
		if err := decoded.check(r, decoded.records != nil, req.scope); err != nil {
			return err
		}
		if req.budget == Search && decoded.total == nil {
			return malformed("it has no total")
		}
		page = Page{Records: decoded.records}
		for _, entry := range decoded.Errors {
			page.notFound = append(page.notFound, entry.values("ids")...)
		}
		if decoded.total != nil {
			page.Total = int(*decoded.total)
		}
		page.Next, err = decoded.Paging.cursor(sent)
		return err
	}
	if err := c.call(ctx, req); err != nil {
		return Page{}, err
	}
	return page, nil
}
