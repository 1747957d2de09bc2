package hubspot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// EventsScope is what a token needs to read behavioural events.
const EventsScope = "business-intelligence"

// EventTypes lists the names of the event types, including some that the account can never have.
func (c *Client) EventTypes(ctx context.Context) ([]string, error) {
	var names []string
	err := c.call(ctx, request{what: "list the event types", scope: EventsScope, path: pathEventTypes, decode: func(r reply) error {
		var list struct {
			Names []string `json:"eventTypes"`
		}
		if err := unmarshal(r.body, &list); err != nil {
			return err
		}
		if names = list.Names; names == nil {
			return malformed("it has no eventTypes field")
		}
		return nil
	}})
	return names, err
}

// EventProperties lists the properties in a custom event type's definition.
// known is false where there is no definition, or the token may not read it.
func (c *Client) EventProperties(ctx context.Context, eventType string) (names []string, known bool, err error) {
	type definition struct {
		Name       text                 `json:"fullyQualifiedName"`
		Properties []propertyDefinition `json:"properties"`
	}
	if strings.HasPrefix(eventType, "e_") { // HubSpot's own types have none
		return nil, false, nil
	}
	req := request{what: "read the definition of " + eventType, path: pathEventDefinitions}
	for cursor, seen := "", map[string]bool{}; !seen[cursor]; {
		seen[cursor] = true
		req.query = withCursor(url.Values{"includeProperties": {"true"}, "limit": {strconv.Itoa(MaxPage)}}, cursor).Encode()
		var definitions []definition
		definitions, cursor, err = fetchPage[definition](ctx, c, req, cursor)
		if scope := new(ScopeError); errors.As(err, &scope) || Status(err) == http.StatusForbidden || Status(err) == http.StatusNotFound {
			return nil, false, nil
		}
		if i := slices.IndexFunc(definitions, func(d definition) bool { return string(d.Name) == eventType }); i >= 0 {
			for _, p := range readable(definitions[i].Properties) {
				names = append(names, p.Name)
			}
			return names, definitions[i].Properties != nil, nil
		}
		if err != nil || cursor == "" {
			return nil, false, err
		}
	}
	return nil, false, fmt.Errorf("%s: %w", req.what, malformed("its paging cursor repeats"))
}

// EventQuery selects the events of one type, for all records.
type EventQuery struct {
	Type string
	// After and Before are open when zero, and are sent in whole milliseconds.
	// HubSpot does not say whether they are inclusive.
	After, Before time.Time
	// Cursor is the next cursor of the previous page, as it was returned.
	Cursor string
	// Limit defaults to MaxPage.
	Limit int
	// Properties selects values by name; when empty, all are returned.
	Properties []string
}

// encode sends no sort, since sorting breaks HubSpot's paging.
func (q EventQuery) encode() string {
	query := withCursor(url.Values{"eventType": {q.Type}, "limit": {strconv.Itoa(cmp.Or(q.Limit, MaxPage))}}, q.Cursor)
	if q.After.UnixMilli() > 0 { // epoch 0 draws a 500
		query.Set("occurredAfter", q.After.UTC().Format(timeLayout))
	}
	if !q.Before.IsZero() {
		query.Set("occurredBefore", q.Before.UTC().Format(timeLayout))
	}
	// The names only save bandwidth, as the reply is filtered anyway.
	if names := (url.Values{"properties": q.Properties}); len(names.Encode()) <= maxQueryLength {
		query["properties"] = q.Properties
	}
	return query.Encode()
}

// withCursor adds a cursor that HubSpot has already percent-encoded.
func withCursor(query url.Values, cursor string) url.Values {
	if decoded, err := url.PathUnescape(cursor); err == nil {
		cursor = decoded
	}
	if cursor != "" {
		query.Set("after", cursor)
	}
	return query
}

// Event is one occurrence.
type Event struct {
	ID, Type string
	// ObjectType is as HubSpot sends it: a name such as CONTACT.
	ObjectType string
	// ObjectID is zero for an event that belongs to no record.
	ObjectID   int64
	OccurredAt time.Time
	// Values includes the empty ones, since only they show what properties a type has.
	Values []Value
}

// Events reads a page of events. next is "" at the end.
func (c *Client) Events(ctx context.Context, q EventQuery) (events []Event, next string, err error) {
	type occurrence struct {
		ID         text        `json:"id"`
		EventType  text        `json:"eventType"`
		ObjectType text        `json:"objectType"`
		ObjectID   ID          `json:"objectId"`
		OccurredAt instant     `json:"occurredAt"`
		Properties eventValues `json:"properties"`
	}
	occurrences, next, err := fetchPage[occurrence](ctx, c,
		request{what: "read the events " + q.Type, scope: EventsScope, path: pathEvents, query: q.encode()}, q.Cursor)
	for _, o := range occurrences {
		values := []Value(o.Properties)
		if len(q.Properties) > 0 {
			values = slices.DeleteFunc(values, func(v Value) bool { return !slices.Contains(q.Properties, v.Name) })
		}
		events = append(events, Event{
			ID: string(o.ID), Type: cmp.Or(string(o.EventType), q.Type), ObjectType: string(o.ObjectType),
			ObjectID: int64(o.ObjectID), OccurredAt: o.OccurredAt.at, Values: values,
		})
	}
	return events, next, err
}

// eventValues decodes a JSON object in order.
type eventValues []Value

func (v *eventValues) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '{' {
		return ErrMalformed
	}
	for d.PeekKind() != '}' {
		key, err := d.ReadToken()
		if err != nil {
			return err
		}
		name := key.String()
		raw, err := d.ReadValue()
		if err != nil {
			return err
		}
		*v = append(*v, Value{Name: name, Text: string(textOf(raw))})
	}
	_, err = d.ReadToken()
	return err
}
