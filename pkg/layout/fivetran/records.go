package fivetran

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/table"
)

// recordTable is the table of an object type.
type recordTable struct {
	name, key string
	// isDeleted says that it has that column too.
	isDeleted bool
	// declared holds the columns that the dbt package reads, whatever HubSpot defines.
	declared []table.Column
	// engagement is the type of an activity.
	engagement string
}

func declare(kind table.Type, properties ...string) (columns []table.Column) {
	for _, property := range properties {
		columns = append(columns, layout.PropertyColumn(columnName(property), kind, property))
	}
	return columns
}

func activity(kind string) recordTable {
	return recordTable{name: "engagement_" + kind, key: "engagement_id", engagement: strings.ToUpper(kind), declared: slices.Concat(
		declare(table.Timestamp, "hs_createdate", "hs_timestamp"), declare(table.BigInt, "hubspot_owner_id", "hubspot_team_id"))}
}

var recordTables = map[string]recordTable{
	"0-1": {name: "contact", key: "id", declared: slices.Concat(
		declare(table.Text, "email", "company", "firstname", "lastname", "jobtitle", "hs_merged_object_ids"),
		declare(table.Timestamp, "createdate"), declare(table.Decimal, "annualrevenue"))},
	"0-2": {name: "company", key: "id", isDeleted: true, declared: slices.Concat(
		declare(table.Text, "name", "description", "industry", "address", "address2", "city", "state", "country"),
		declare(table.Timestamp, "createdate"), declare(table.Decimal, "annualrevenue"))},
	"0-3": {name: "deal", key: "deal_id", isDeleted: true, declared: slices.Concat(
		[]table.Column{layout.PropertyColumn(pipelineID, table.Text, "pipeline"), layout.PropertyColumn("deal_pipeline_stage_id", table.Text, stageProperty),
			layout.PropertyColumn("owner_id", table.BigInt, "hubspot_owner_id")},
		declare(table.Text, "dealname", "description"), declare(table.Decimal, "amount"), declare(table.Timestamp, "closedate", "createdate"))},
	"0-5": {name: "ticket", key: "id", isDeleted: true, declared: slices.Concat(
		declare(table.Timestamp, "closed_date", "createdate", "first_agent_reply_date"), declare(table.BigInt, "hubspot_owner_id"),
		declare(table.Text, "hs_pipeline", "hs_pipeline_stage", "hs_ticket_category", "hs_ticket_priority", "subject", "content"))},
	"0-18": activity("communication"), "0-27": activity("task"), "0-46": activity("note"),
	"0-47": activity("meeting"), "0-48": activity("call"), "0-49": activity("email"),
}

const pipelineID, stageProperty = "deal_pipeline_id", "dealstage"

var trailingDigits = regexp.MustCompile(`([a-zA-Z])(\d+)$`)

func columnName(property string) string {
	return strings.ToLower(table.Identifier("property_" + trailingDigits.ReplaceAllString(property, "${1}_$2")))
}

// Objects returns the feeds of a type's tables, of which the first holds its records.
func (l Layout) Objects(source extract.Objects) []layout.Feed[*hubspot.Record] {
	feeds := l.Vanished(source)
	for i, feed := range feeds {
		// Only the source of vanished records can tell an archived one from a deleted one.
		feeds[i].Write = func(w *table.Writer, r *hubspot.Record) {
			if !r.Gone {
				feed.Write(w, r)
			}
		}
	}
	return feeds
}

// Vanished returns the same feeds, for records that may be archived or Gone.
func (l Layout) Vanished(source extract.Objects) []layout.Feed[*hubspot.Record] {
	t, ok := recordTables[source.Type.ID]
	if !ok || source.Archived {
		return nil
	}
	feeds := []layout.Feed[*hubspot.Record]{l.records(t, source)}
	switch {
	case t.engagement != "":
		return append(feeds, l.engagements(t))
	case t.name == "deal":
		feeds = append(feeds, l.mergedDeals())
	}
	if source.History {
		feeds = append(feeds, l.histories(t.name, source.Calculated)...)
	}
	return feeds
}

// kind is an activity's type. An email's goes by its direction.
func (t recordTable) kind(r *hubspot.Record) string {
	return cmp.Or(r.Value("hs_email_direction"), t.engagement)
}

const kindSource = "the object type in upper case; for an email, `hs_email_direction`"

func (l Layout) records(t recordTable, source extract.Objects) layout.Feed[*hubspot.Record] {
	const vanished = "whether it is archived, merged away or deleted"
	columns := []table.Column{column(t.key, table.BigInt, "`id`"), column(Deleted, table.Bool, vanished),
		column(ArchivedAt, table.Timestamp, "`archivedAt`"), portalID}
	if t.isDeleted {
		columns = append(columns, column("is_deleted", table.Bool, vanished))
	}
	if t.engagement != "" {
		columns = append(columns, code("type", kindSource))
	}
	definition := l.table(t.name, "record", 1, &table.Keep{}, columns...)
	wide := layout.NewWide(definition, slices.Concat(t.declared, l.Earlier(definition.ID)))
	feed := layout.Feed[*hubspot.Record]{Table: definition, Write: func(w *table.Writer, r *hubspot.Record) {
		deleted := r.Gone || !r.ArchivedAt.IsZero()
		if w.Int(r.ID).Bool(deleted).Time(r.ArchivedAt).Int(l.Account); t.isDeleted {
			w.Bool(deleted)
		}
		if t.engagement != "" {
			w.Text(t.kind(r))
		}
		l.end(wide.Write(w, r.Values))
	}}
	wanted := map[string]table.Type{}
	for _, property := range source.Properties {
		kind := cmp.Or(source.Kinds[property], table.Text)
		if !wide.Has(property, kind) && !slices.ContainsFunc(t.declared, func(c table.Column) bool { name, _ := layout.PropertyOf(c); return name == property }) {
			wanted[property] = kind
		}
	}
	add := func(property string) bool {
		kind, ok := wanted[property]
		if ok = ok && !wide.Full(); ok {
			wide.Add(columnName(property), kind, property)
			delete(wanted, property)
		}
		return ok
	}
	if len(definition.Columns)+len(wanted) <= table.MaxColumns {
		for _, property := range source.Properties {
			add(property)
		}
		return feed
	}
	// There is room only for the properties that have values.
	feed.Widen = func(r *hubspot.Record) (widened bool) {
		for _, v := range r.Values {
			widened = add(v.Name) || widened
		}
		return widened
	}
	return feed
}

func (l Layout) engagements(t recordTable) layout.Feed[*hubspot.Record] {
	return layout.Feed[*hubspot.Record]{
		Shared: true,
		Table:  l.table("engagement", "activity of any type", 1, &table.Keep{}, column("id", table.BigInt, "`id`"), code("type", kindSource), portalID),
		Write: func(w *table.Writer, r *hubspot.Record) {
			if !r.Gone { // its row stays, with the type that it had
				l.end(w.Int(r.ID).Text(t.kind(r)).Int(l.Account))
			}
		},
	}
}

func (l Layout) mergedDeals() layout.Feed[*hubspot.Record] {
	return layout.Feed[*hubspot.Record]{
		// The key is the deal that has gone, since a later merge gives it another survivor.
		Table: l.table("merged_deal", "deal that was merged away", 1, &table.Keep{},
			column("merged_deal_id", table.BigInt, "an id in `hs_merged_object_ids`"), column("deal_id", table.BigInt, "`id`")),
		Write: func(w *table.Writer, r *hubspot.Record) {
			for _, id := range r.MergedIDs() {
				l.end(w.Int(id).Int(r.ID))
			}
		},
	}
}
