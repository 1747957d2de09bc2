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

// Listing names something that HubSpot lists, other than records and behavioural events.
type Listing string

// The listings.
const (
	Owners          Listing = "owners"
	Teams           Listing = "teams"
	Users           Listing = "users"
	Roles           Listing = "roles"
	Pipelines       Listing = "pipelines"  // of one object type
	Definitions     Listing = "properties" // of one object type
	BuiltInTypes    Listing = "standard object types"
	Schemas         Listing = "custom object types"
	Lists           Listing = "lists"
	Memberships     Listing = "list memberships"
	MarketingEmails Listing = "marketing emails"
	EmailEvents     Listing = "email events"
	Forms           Listing = "forms"
	Submissions     Listing = "form submissions"
)

// Rules say how a listing is walked.
type Rules struct {
	// Scope is what a token needs. It is empty where that is the object type's.
	Scope string
	// Key is the field that identifies an entry.
	Key string
	// Archive says that archived entries need a pass of their own.
	Archive bool
	// Parent is the listing for each of whose entries this one is read.
	Parent Listing

	path  path
	query string
	limit int // zero where there is no paging
	// fetch makes the call, where that is not a GET for results and a cursor.
	fetch func(context.Context, *Client, request, ItemQuery) (ItemPage, error)
}

const listsScope, formsScope, contentScope, usersScope = "crm.lists.read", "forms", "content", "settings.users.read"

var listings = map[Listing]Rules{
	Owners:       {Scope: "crm.objects.owners.read", Key: "id", Archive: true, path: pathOwners, limit: 500},
	Teams:        {Scope: "settings.users.teams.read", Key: "id", path: pathTeams},
	Users:        {Scope: usersScope, Key: "id", path: pathUsers, limit: 100},
	Roles:        {Scope: usersScope, Key: "id", path: pathRoles},
	Pipelines:    {Key: "id", path: pathPipelines},
	Definitions:  {Key: "name", path: pathProperties},
	BuiltInTypes: {Key: "objectTypeId", fetch: builtInTypes},
	Schemas:      {Scope: schemasScope, Key: "objectTypeId", path: pathSchemas},
	Lists:        {Scope: listsScope, Key: "listId", path: pathLists, limit: 500, fetch: searchLists},
	Memberships:  {Scope: listsScope, Key: "recordId", Parent: Lists, path: pathMemberships, limit: 250},
	// Asking for statistics would hide some of the emails.
	MarketingEmails: {Scope: contentScope, Key: "id", Archive: true, path: pathMarketingEmails, limit: 300},
	EmailEvents:     {Scope: contentScope, Key: "id", path: pathEmailEvents, limit: 1000, fetch: emailEvents},
	Forms:           {Scope: formsScope, Key: "id", Archive: true, path: pathForms, query: "formTypes=all", limit: 500},
	Submissions:     {Scope: formsScope, Key: "conversionId", Parent: Forms, path: pathSubmissions, limit: 50},
}

// Rules returns the listing's rules.
func (l Listing) Rules() Rules { return listings[l] }

// Path is the API path, with {} for the id of what the entries belong to. It is empty for BuiltInTypes.
func (r Rules) Path() string { return string(r.path) }

// ItemQuery selects a page of a listing.
type ItemQuery struct {
	Listing Listing
	// Of is the id of the object type, list or form whose entries are wanted.
	Of       string
	Archived bool
	// After and Before bound the time of EmailEvents, and After that of the last change
	// to MarketingEmails. They are open when zero.
	After, Before time.Time
	Cursor        string
	// Limit defaults to as many as HubSpot allows.
	Limit int
}

// ItemPage is a page of a listing.
type ItemPage struct {
	Items []*Item
	// Next is the cursor of the following page, or "" at the end.
	Next string
	// Overlaps says that the first item is the last of the page before, unless entries have shifted.
	Overlaps bool

	total int
}

// Items reads a page of a listing.
func (c *Client) Items(ctx context.Context, q ItemQuery) (page ItemPage, err error) {
	rules := q.Listing.Rules()
	req := request{what: "read the " + string(q.Listing), scope: rules.Scope, path: rules.path.with(q.Of), query: rules.query}
	if t := describe(q.Of); q.Of != "" {
		req.what += " of " + t.Name
		req.scope += t.Scope
	}
	q.Limit = min(cmp.Or(q.Limit, rules.limit), c.PageSize(rules.limit))
	if rules.fetch == nil {
		rules.fetch = byCursor
	}
	if page, err = rules.fetch(ctx, c, req, q); slices.Contains(page.Items, nil) {
		return ItemPage{}, fmt.Errorf("%s: %w", req.what, malformed("an entry is null"))
	}
	return page, err
}

func byCursor(ctx context.Context, c *Client, req request, q ItemQuery) (page ItemPage, err error) {
	query := withCursor(url.Values{}, q.Cursor)
	if q.Limit > 0 {
		query.Set("limit", strconv.Itoa(q.Limit))
	}
	if q.Archived {
		query.Set("archived", "true")
	}
	if q.After.UnixMilli() > 0 {
		query.Set("updatedAfter", q.After.UTC().Format(timeLayout))
	}
	req.query = strings.Trim(query.Encode()+"&"+req.query, "&")
	page.Items, page.Next, err = fetchPage[*Item](ctx, c, req, q.Cursor)
	return page, err
}

func builtInTypes(context.Context, *Client, request, ItemQuery) (page ItemPage, _ error) {
	for _, t := range standardTypes {
		page.Items = append(page.Items, NewItem(map[string]string{"objectTypeId": t.ID, "name": t.Name}))
	}
	return page, nil
}

func searchLists(ctx context.Context, c *Client, req request, q ItemQuery) (ItemPage, error) {
	offset, _ := strconv.Atoi(q.Cursor) // the first page has none
	overlaps := offset > 0
	offset = max(offset-1, 0)
	req.body = fmt.Appendf(nil, `{"offset":%d,"count":%d,"sort":"HS_LIST_ID","additionalProperties":[]}`, offset, min(max(q.Limit, 2), MaxSearchDepth-offset))
	page, err := fetchByOffset(ctx, c, req, q.Cursor, "lists")
	if page.Overlaps = overlaps; page.total > MaxSearchDepth {
		return ItemPage{}, permanentError("the account has more lists than the 10,000 that HubSpot will page through; delete some, or deselect the lookups of lists")
	}
	return page, err
}

func emailEvents(ctx context.Context, c *Client, req request, q ItemQuery) (ItemPage, error) {
	query := url.Values{"limit": {strconv.Itoa(q.Limit)}}
	if q.After.UnixMilli() > 0 {
		query.Set("startTimestamp", strconv.FormatInt(q.After.UnixMilli(), 10))
	}
	if !q.Before.IsZero() {
		query.Set("endTimestamp", strconv.FormatInt(q.Before.UnixMilli(), 10))
	}
	if q.Cursor != "" {
		query.Set("offset", q.Cursor)
	}
	req.query = query.Encode()
	return fetchByOffset(ctx, c, req, q.Cursor, "events")
}

// fetchByOffset is fetchPage for the replies that have an offset on the last page too.
func fetchByOffset(ctx context.Context, c *Client, req request, sent, field string) (page ItemPage, err error) {
	req.decode = func(r reply) error {
		var body struct {
			HasMore *bool            `json:"hasMore"`
			Offset  text             `json:"offset"`
			Total   ID               `json:"total"`
			Rest    map[string]Field `json:",embed"`
		}
		if err := unmarshal(r.body, &body); err != nil {
			return err
		}
		if body.HasMore == nil || body.Rest[field].Empty() {
			return malformed("it lacks hasMore or %s", field)
		}
		if page = (ItemPage{total: int(body.Total)}); *body.HasMore {
			if page.Next = string(body.Offset); page.Next == "" || page.Next == sent {
				return malformed("it has a next page but no new offset")
			}
		}
		return unmarshal(body.Rest[field], &page.Items)
	}
	err = c.call(ctx, req)
	return page, err
}
