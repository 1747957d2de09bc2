package mart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/layout/fivetran"
	"github.com/hubweave/hubweave/pkg/table"
)

// linkedIDs returns the arrays of an activity's contacts, deals and companies, and the joins that they
// need. As in the package, an id stands there once for each type of its link.
func linkedIDs(q *query, engagementID column) (arrays []column, joins string) {
	for _, to := range []string{"contact", "deal", "company"} {
		link := q.raw("engagement_" + to)
		ids := q.grouped("linked_"+to, link.sql, link.get("engagement_id"), q.idArray(to+"_ids", link.get(to+"_id")))
		arrays, joins = append(arrays, ids.get(to+"_ids")), joins+ids.on("engagement_id", engagementID)
	}
	return arrays, joins
}

func engagements(q *query) selection {
	engagement := q.raw("engagement")
	arrays, joins := linkedIDs(q, engagement.get("id"))
	return selection{
		columns: append(arrays, sourceRelation, engagement.get(fivetran.Synced), engagement.get("id").as("engagement_id"),
			engagement.get("portal_id"), engagement.get("type").as("engagement_type")),
		from: engagement.sql + joins,
	}
}

// withEngagementCounts adds to deals or companies their activities of each type. It counts rows of links, as the package does.
func withEngagementCounts(q *query, of string, s selection) selection {
	records, engagement, link := q.with("uncounted", s), q.raw("engagement"), q.raw("engagement_"+of)
	var sums []column
	for _, kind := range []string{"NOTE", "TASK", "CALL", "MEETING", "EMAIL", "INCOMING_EMAIL", "FORWARDED_EMAIL"} {
		sums = append(sums, computed("count_engagement_"+strings.ToLower(kind)+"s", table.BigInt,
			fmt.Sprintf("the number of rows in `engagement_%s` whose `engagement.type` is %s", of, kind),
			fmt.Sprintf("SUM(CASE WHEN %s = '%s' THEN 1 ELSE 0 END)", engagement.get("type"), kind)))
	}
	key := of + "_id"
	counts := q.grouped("engagement_counts", link.sql+engagement.on("id", link.get("engagement_id")), link.get(key), sums...)
	columns := records.columns
	for _, count := range counts.except(key) {
		columns = append(columns, column{count.Column, fmt.Sprintf("COALESCE(%s, 0)", count)})
	}
	return selection{columns: columns, from: records.sql + counts.on(key, records.get(key))}
}

// subtype returns the model of one type of activity, which has every property.
func subtype(kind string) func(*query) selection {
	return func(q *query) selection {
		record := q.raw("engagement_" + kind)
		taken := []string{fivetran.ArchivedAt, "portal_id"}
		take := func(name string) column {
			taken = append(taken, name)
			return record.get(name)
		}
		id, engagementType, deleted := take("engagement_id"), take("type").as("engagement_type"), take(fivetran.Deleted)
		first := []column{take(fivetran.Synced)}
		switch kind {
		case "note":
			body := computed("note", table.Text, "NULL, since HubSpot no longer has the legacy `body`; the text is in `note_body`", q.cast("NULL", table.Text))
			first = append(first, body, engagementType, id)
		case "email", "meeting":
			first = append(first, engagementType, id)
		default:
			first = append(first, id, engagementType)
		}
		first = append(first, take("property_hs_createdate").as("created_timestamp"), take("property_hs_timestamp").as("occurred_timestamp"),
			take("property_hubspot_owner_id").as("owner_id"), take("property_hubspot_team_id").as("team_id"))

		arrays, joins := linkedIDs(q, id)
		last := slices.Concat([]column{sourceRelation}, arrays, []column{computed("is_active", table.Bool, "not "+deleted.Source,
			q.cast(fmt.Sprintf("CASE WHEN %[1]s = 1 THEN 0 WHEN %[1]s = 0 THEN 1 END", deleted), table.Bool))})

		s := selection{from: record.sql + joins}
		others := record.except(taken...)
		room := min(len(others), table.MaxColumns-len(first)-len(last))
		for _, c := range others[room:] {
			s.leftOut = append(s.leftOut, c.Name)
		}
		s.columns = slices.Concat(first, shorten(others[:room], slices.Concat(first, last)), last)
		return s
	}
}

// shorten takes property_hs_ off the columns' names. A column that already has such a short name gives way,
// as in the package; one of the model's own does not, and then the long name stays.
func shorten(columns, own []column) (renamed []column) {
	taken, displaced := map[string]bool{"": true}, map[string]bool{}
	for _, c := range own {
		taken[c.Name] = true
	}
	for _, c := range columns {
		if short := shortName(c.Name); short != c.Name {
			displaced[short] = true
		}
	}
	for _, c := range columns {
		name := shortName(c.Name)
		if name == c.Name && displaced[name] {
			continue
		}
		if taken[name] {
			name = table.Unique(c.Name, func(name string) bool { return taken[name] || displaced[name] })
		}
		taken[name], renamed = true, append(renamed, c.as(name))
	}
	return renamed
}

func shortName(name string) string {
	short := strings.TrimPrefix(name, "property_hs_")
	if strings.IndexAny(short, "0123456789") == 0 {
		return "_" + short
	}
	return short
}
