package dataout

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

var (
	recordKey    = []string{ObjectTypeID, ObjectID}
	objectTypeID = short(ObjectTypeID, codeSize, "the object type's id, such as `0-1`")
	objectID     = bigint(ObjectID, "`id`")
)

// Objects returns the feeds of the tables that all object types share, and of the type's own.
func (l Layout) Objects(source extract.Objects) (feeds []layout.Feed[*hubspot.Record]) {
	if source.Archived {
		return append(feeds, l.records(source))
	}
	if !l.TypedOnly {
		feeds = append(feeds, l.records(source), l.values(source.Type.ID))
	}
	if source.History {
		feeds = append(feeds, l.history(source.Type.ID))
	}
	if l.Typed {
		feeds = append(append(feeds, l.typed(source)...), l.unparsed(source))
	}
	if source.Since == 0 {
		return feeds
	}
	for i, feed := range feeds {
		// A record can lose all of its rows, so its key is staged by itself.
		feeds[i].Write = func(w *table.Writer, r *hubspot.Record) {
			if feed.Shared {
				w.Text(source.Type.ID)
			}
			if w.Int(r.ID).EndKey(); !r.Gone {
				feed.Write(w, r)
			}
		}
	}
	return feeds
}

func (l Layout) records(source extract.Objects) layout.Feed[*hubspot.Record] {
	name, grain, columns := Records, "record", []table.Column{
		objectTypeID, objectID,
		text(Properties, "`properties`: the filled ones, as a flat JSON object of strings"),
		timestamp(CreatedAt, "`createdAt`"),
		timestamp(UpdatedAt, "`updatedAt`")}
	if source.Archived {
		name, grain, columns = "ARCHIVED_OBJECTS", "archived record", append(columns, timestamp("ARCHIVEDAT", "`archivedAt`"))
	}
	var object []byte
	return layout.Feed[*hubspot.Record]{
		Shared: true,
		Table:  l.table(name, grain, recordKey, columns...),
		Write: func(w *table.Writer, r *hubspot.Record) {
			object = appendObject(object[:0], r.Values)
			if w.Text(source.Type.ID).Int(r.ID).Text(string(object)).Time(r.CreatedAt).Time(r.UpdatedAt); source.Archived {
				w.Time(r.ArchivedAt)
			}
			l.end(w)
		},
	}
}

// appendObject stops copying once the object is too long for any column, which then refuses it.
func appendObject(object []byte, values []hubspot.Value) []byte {
	object = append(object, '{')
	for i, v := range values {
		if len(object) > table.MaxValueBytes {
			break
		}
		if i > 0 {
			object = append(object, ',')
		}
		// Quoting fails only on invalid UTF-8, which decoding has replaced.
		object, _ = jsontext.AppendQuote(object, v.Name)
		object, _ = jsontext.AppendQuote(append(object, ':'), v.Text[:min(len(v.Text), table.MaxValueBytes)])
	}
	return append(object, '}')
}

func (l Layout) values(typeID string) layout.Feed[*hubspot.Record] {
	changed := map[string]time.Time{}
	return layout.Feed[*hubspot.Record]{
		Shared: true,
		Table: l.table(Values, "filled value", recordKey,
			objectTypeID, objectID,
			short(Name, nameSize, "a key of `properties`"),
			text(Value, "its value"),
			timestamp(UpdatedAt, "`timestamp` of its newest revision; NULL without history")),
		Write: func(w *table.Writer, r *hubspot.Record) {
			clear(changed)
			for i := range r.History {
				if revision := &r.History[i]; revision.At.After(changed[revision.Name]) {
					changed[revision.Name] = revision.At
				}
			}
			for _, v := range r.Values {
				l.end(w.Text(typeID).Int(r.ID).Text(v.Name).Text(v.Text).Time(changed[v.Name]))
			}
		},
	}
}

func (l Layout) history(typeID string) layout.Feed[*hubspot.Record] {
	return layout.Feed[*hubspot.Record]{
		Shared: true,
		Table: l.table(History, "revision", recordKey,
			objectTypeID, objectID,
			short(Name, nameSize, "a key of `propertiesWithHistory`"),
			text(Value, "`value`; NULL where the property was cleared"),
			timestamp(UpdatedAt, "`timestamp`"),
			short(SourceType, nameSize, "`sourceType`"),
			text(SourceID, "`sourceId`"),
			bigint(UpdatedByUserID, "`updatedByUserId`")),
		Write: func(w *table.Writer, r *hubspot.Record) {
			for i := range r.History {
				v := &r.History[i]
				l.end(w.Text(typeID).Int(r.ID).Text(v.Name).TextOrNull(v.Text).Time(v.At).
					TextOrNull(v.SourceType).TextOrNull(v.SourceID).IntOrNull(v.UserID))
			}
		},
	}
}

// IDs returns the feed of the table by which a run knows what earlier ones have read.
func (l Layout) IDs(t hubspot.ObjectType) layout.Feed[*hubspot.Record] {
	return layout.Feed[*hubspot.Record]{
		Shared: true,
		Table: l.table(SyncIDs, "record that an incremental sync has seen", recordKey,
			objectTypeID, objectID, flag(Gone, "whether it has vanished since the last full read")),
		Write: func(w *table.Writer, r *hubspot.Record) { l.end(w.Text(t.ID).Int(r.ID).Bool(r.Gone)) },
	}
}
