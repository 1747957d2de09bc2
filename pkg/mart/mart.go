// Package mart holds the sales models of Fivetran's dbt package, as SQL on the
// fivetran layout. A model reads only raw tables, so none waits for another.
package mart

import (
	"strings"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Model is one table of the mart.
type Model struct {
	Name string
	// Inputs names the raw tables that it reads.
	Inputs []string

	grain string
	key   []string
	build func(*query) selection
}

// Models lists the models.
func Models() []Model {
	return []Model{
		model("int_hubspot__owners_enhanced", "owner", "owner_id", ownersEnhanced),
		model("int_hubspot__deals_enhanced", "deal that is not merged away", "deal_id", dealsEnhanced),
		model("hubspot__deals", "deal that is not merged away", "deal_id", deals),
		model("hubspot__deal_stages", "stay of a deal in a stage", "deal_stage_id", dealStages),
		model("hubspot__deal_history", "revision", "deal_id field_name valid_from", history("deal")),
		model("hubspot__companies", "company", "company_id", companies),
		model("hubspot__company_history", "revision", "company_id field_name valid_from", history("company")),
		model("hubspot__engagements", "activity of any type", "engagement_id", engagements),
		model("hubspot__engagement_calls", "call", "engagement_id", subtype("call")),
		model("hubspot__engagement_emails", "email", "engagement_id", subtype("email")),
		model("hubspot__engagement_meetings", "meeting", "engagement_id", subtype("meeting")),
		model("hubspot__engagement_notes", "note", "engagement_id", subtype("note")),
		model("hubspot__engagement_tasks", "task", "engagement_id", subtype("task")),
	}
}

func model(name, grain, key string, build func(*query) selection) Model {
	q := outline(nil)
	build(q)
	return Model{Name: name, Inputs: q.inputs, grain: grain, key: strings.Fields(key), build: build}
}

// Table defines the model's table, given its inputs by name.
func (m Model) Table(schema string, raw map[string]table.Table) table.Table {
	t := table.Table{ID: table.ID{Schema: schema, Name: m.Name}, Grain: m.grain, Key: m.key}
	for _, c := range m.build(outline(raw)).columns {
		t.Columns = append(t.Columns, c.Column)
	}
	return t
}

// LeftOut names the columns of its inputs that the model's table has no room for.
func (m Model) LeftOut(raw map[string]table.Table) []string { return m.build(outline(raw)).leftOut }

// SQL returns common table expressions, without WITH. The last is `model`, and has the table's columns.
func (m Model) SQL(d warehouse.Dialect, raw map[string]table.Table) string {
	q := &query{Dialect: d, tables: raw}
	q.with("model", m.build(q))
	return strings.Join(q.expressions, ",\n")
}

var selections = map[string]string{
	"deal":                     "objects: deals",
	"merged_deal":              "objects: deals",
	"deal_stage":               "objects: deals, with history",
	"deal_property_history":    "objects: deals, with history",
	"company":                  "objects: companies",
	"company_property_history": "objects: companies, with history",
	"engagement":               "objects: calls, emails, meetings, notes or tasks",
	"engagement_call":          "objects: calls",
	"engagement_email":         "objects: emails",
	"engagement_meeting":       "objects: meetings",
	"engagement_note":          "objects: notes",
	"engagement_task":          "objects: tasks",
	"engagement_contact":       "associations: each activity to contacts, as in calls:contacts",
	"engagement_company":       "associations: each activity to companies, as in calls:companies",
	"engagement_deal":          "associations: each activity to deals, as in calls:deals",
	"deal_pipeline":            "lookups: pipelines",
	"deal_pipeline_stage":      "lookups: pipelines",
	"owner":                    "lookups: owners",
	"owner_team":               "lookups: owners",
	"team":                     "lookups: teams",
	"users":                    "lookups: users",
	"role":                     "lookups: roles",
}

// Selection says how a sync comes to have one of the models' inputs, such as "lookups: owners".
func Selection(raw string) string { return selections[raw] }
