package extract

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Events is the source of one event type's occurrences.
type Events struct {
	Type string `json:"type"`
	// Properties are those known beforehand. With Selected they are the only
	// ones kept; without it, the data may bring more.
	Properties []string `json:"properties,omitempty"`
	Selected   bool     `json:"selected,omitzero"`
	// Since is the first millisecond to read, or zero for all time.
	Since int64 `json:"since,omitzero"`
	// TypeIDs maps upper-case names of object types, as events give them, to ids.
	TypeIDs map[string]string `json:"type_ids"`
}

// ObjectTypeID returns the id of an event's object type, or its name if none is known.
func (s Events) ObjectTypeID(e *hubspot.Event) string {
	return cmp.Or(s.TypeIDs[strings.ToUpper(e.ObjectType)], e.ObjectType)
}

// Read gives each event to emit once.
func (s Events) Read(ctx context.Context, job *Job, emit func(*hubspot.Event) error) error {
	selected := setOf(s.Properties)
	return timeline[hubspot.Event]{
		fetch: func(ctx context.Context, after, before time.Time, cursor string) ([]hubspot.Event, string, error) {
			q := hubspot.EventQuery{Type: s.Type, After: after, Before: before, Cursor: cursor, Limit: job.Client.PageSize(hubspot.MaxPage)}
			if s.Selected {
				q.Properties = s.Properties
			}
			return job.Client.Events(ctx, q)
		},
		identify: func(e *hubspot.Event) occurrence { return occurrence{e.ID, e.ObjectID, e.OccurredAt.UnixMilli()} },
		emit: func(e *hubspot.Event) error {
			if s.Selected {
				e.Values = slices.DeleteFunc(e.Values, func(v hubspot.Value) bool { return !selected[v.Name] })
			}
			return emit(e)
		},
	}.read(ctx, job, s.Since)
}
