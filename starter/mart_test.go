package starter

import (
	"crypto/md5"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

const martSchema = "hubspot_mart_crm"

var (
	activityTypes = []string{"calls", "emails", "meetings", "notes", "tasks"}
	salesOptions  = hubspotsim.Options{Types: []hubspotsim.TypeSpec{{Name: "deals", FirstID: 1}},
		Pairs: []hubspotsim.PairSpec{{From: "calls", To: "deals", Labels: []string{"Intro", "Demo"}}}}
	salesFounded = time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	salesRevised = time.Date(2025, 6, 7, 8, 9, 10, 0, time.UTC)
)

// The records of the sales account. As text, 10 would sort before 9.
const (
	busyDeal, unownedDeal, orphanDeal, strayDeal, archivedDeal, winnerDeal, loserDeal, survivorDeal int64 = 9, 10, 11, 12, 13, 99, 100, 101
	acme, dormant, firstContact, secondContact                                                      int64 = 201, 202, 999, 1000
	demoCall, archivedCall, sentEmail, incomingEmail, forwardedEmail, meeting, memo, chore          int64 = 301, 302, 311, 312, 313, 321, 331, 341
)

// salesAccount is a small account, and every revision that its deals and companies have had.
type salesAccount struct {
	*world
	revisions map[salesField]map[time.Time]hubspotsim.Revision
}

type salesField struct {
	of   string
	id   int64
	name string
}

func newSalesAccount(w *world, settings ...string) *salesAccount {
	var pairs []string
	for _, from := range activityTypes {
		pairs = append(pairs, from+":contacts", from+":deals", from+":companies")
	}
	s := selection{objects: append([]string{"deals", "companies"}, activityTypes...), pairs: pairs}
	w.configure(s.settings(append(settings, "layouts: [fivetran]", "lookups: [owners, teams, users, roles, pipelines]")...)...)
	a := &salesAccount{w, map[salesField]map[time.Time]hubspotsim.Revision{}}
	a.addLookups()
	a.addRecords()
	return a
}

func (a *salesAccount) addLookups() {
	a.hub.AddRole(hubspotsim.Role{ID: "5", Name: "Seller"})
	a.hub.AddTeam(hubspotsim.Team{ID: "10", Name: "Export"})
	a.hub.AddTeam(hubspotsim.Team{ID: "9", Name: "Süd"})
	a.hub.AddUser(hubspotsim.User{ID: "71", RoleID: "5"})
	a.hub.AddUser(hubspotsim.User{ID: "72", RoleID: "5"})
	a.hub.AddOwner(hubspotsim.Owner{ID: "1", UserID: 71, Email: "ann@example.com", FirstName: "Ann", LastName: "O'Neil",
		Teams: []hubspotsim.OwnerTeam{{ID: "10"}, {ID: "9", Primary: true}}})
	a.hub.AddOwner(hubspotsim.Owner{ID: "2", UserID: 72, Email: "bo@example.com", FirstName: "Bo"})
	a.hub.AddOwner(hubspotsim.Owner{ID: "3", Type: "QUEUE"})
	stage := func(id, label string, order int, probability, closed string) hubspotsim.Stage {
		return hubspotsim.Stage{ID: id, Label: label, DisplayOrder: order, CreatedAt: salesFounded, UpdatedAt: salesRevised,
			Metadata: map[string]string{"probability": probability, "isClosed": closed}}
	}
	require.NoError(a, a.hub.SetPipelines("deals",
		hubspotsim.Pipeline{ID: "sales", Label: "Sales", DisplayOrder: 1, CreatedAt: salesFounded, UpdatedAt: salesRevised,
			Stages: []hubspotsim.Stage{stage("open", "Open", 0, "0.2", "false"), stage("trial", "Trial", 1, "0.5", "false"), stage("won", "Won", 2, "1.0", "true")}},
		hubspotsim.Pipeline{ID: "renewals", Label: "Renewals", DisplayOrder: 2, CreatedAt: salesFounded, UpdatedAt: salesRevised,
			Stages: []hubspotsim.Stage{stage("due", "Due", 0, "0.75", "false")}}))
}

func (a *salesAccount) addRecords() {
	type values = map[string]string
	add := func(of string, id int64, v values) {
		for name := range v {
			if !slices.ContainsFunc(a.hub.Properties(of), func(p hubspotsim.Property) bool { return p.Name == name }) {
				require.NoError(a, a.hub.AddProperty(of, hubspotsim.Property{Name: name}))
			}
		}
		require.NoError(a, a.hub.CreateWithID(of, id, v))
	}
	add("deals", busyDeal, values{"dealname": "Busy", "pipeline": "renewals", "dealstage": "due", "hubspot_owner_id": "1", "amount": "1200.5",
		"description": "Größer", "closedate": "2025-06-07T08:09:10Z"})
	add("deals", unownedDeal, values{"dealname": "Unowned", "pipeline": "sales", "dealstage": "trial"})
	add("deals", orphanDeal, values{"dealname": "Orphan", "pipeline": "sales", "dealstage": "open", "hubspot_owner_id": "2"})
	add("deals", strayDeal, values{"dealname": "Stray", "dealstage": "unknown", "hubspot_owner_id": "404"})
	add("deals", archivedDeal, values{"dealname": "Archived", "pipeline": "renewals", "dealstage": "due"})
	add("deals", winnerDeal, values{"dealname": "Winner", "pipeline": "sales", "dealstage": "won"})
	add("deals", loserDeal, values{"dealname": "Loser", "pipeline": "sales", "dealstage": "open"})
	add("companies", acme, values{"name": "Acme", "description": "Anvils", "industry": "RETAIL", "address": "1 Main St", "address2": "Floor 2",
		"city": "Bern", "state": "BE", "country": "CH", "annualrevenue": "5000000"})
	add("companies", dormant, values{"name": "Dormant"})
	add("contacts", firstContact, nil)
	add("contacts", secondContact, nil)
	add("calls", demoCall, values{"hs_timestamp": "2025-06-07T08:09:10Z", "hubspot_owner_id": "1", "hubspot_team_id": "9", "hs_call_title": "Demo", "mood": "good"})
	add("calls", archivedCall, nil)
	add("emails", sentEmail, values{"hs_email_direction": "EMAIL", "hs_email_subject": "Offer"})
	add("emails", incomingEmail, values{"hs_email_direction": "INCOMING_EMAIL"})
	add("emails", forwardedEmail, values{"hs_email_direction": "FORWARDED_EMAIL"})
	add("meetings", meeting, values{"hs_meeting_title": "Kick-off"})
	add("notes", memo, values{"hs_note_body": "Call back"})
	add("tasks", chore, values{"hs_engagement_type": "TODO"})
	link := a.hub.Link
	require.NoError(a, errors.Join(link("calls", demoCall, "deals", busyDeal, "Intro", "Demo"), link("calls", demoCall, "deals", unownedDeal),
		link("calls", demoCall, "contacts", secondContact), link("calls", demoCall, "contacts", firstContact), link("calls", demoCall, "companies", acme),
		link("emails", sentEmail, "deals", busyDeal), link("emails", incomingEmail, "deals", unownedDeal), link("emails", forwardedEmail, "companies", acme),
		link("meetings", meeting, "deals", orphanDeal), link("notes", memo, "deals", loserDeal), link("tasks", chore, "companies", acme)))
}

// sync runs the sync, having noted the revisions that HubSpot has now.
func (a *salesAccount) sync() report.Run {
	a.later(2 * time.Hour)
	for _, of := range []string{"deals", "companies"} {
		for record := range a.hub.Records(of) {
			for name, revisions := range record.History {
				field := salesField{of, record.ID, name}
				if a.revisions[field] == nil {
					a.revisions[field] = map[time.Time]hubspotsim.Revision{}
				}
				for _, v := range revisions {
					a.revisions[field][v.Timestamp.UTC()] = v
				}
			}
		}
	}
	return a.run(0)
}

// oldestFirst returns the revisions of a field.
func (a *salesAccount) oldestFirst(field salesField) []hubspotsim.Revision {
	return slices.SortedFunc(maps.Values(a.revisions[field]), func(x, y hubspotsim.Revision) int { return x.Timestamp.Compare(y.Timestamp) })
}

func (a *salesAccount) record(of string, id int64) hubspotsim.Record {
	all := slices.AppendSeq(slices.Collect(a.hub.Records(of)), a.hub.ArchivedRecords(of))
	return all[slices.IndexFunc(all, func(r hubspotsim.Record) bool { return r.ID == id })]
}

// model returns a model's rows, without the two columns that say nothing of the account.
func (w *world) model(name string) []row {
	w.Helper()
	rows := w.query("SELECT * FROM " + martSchema + "." + name)
	for _, r := range rows {
		require.Equal(w, "", r["source_relation"])
		require.Equal(w, strings.HasSuffix(name, "_history") || strings.HasSuffix(name, "_stages") || strings.Contains(name, "owners"), r["_fivetran_synced"] == nil)
		delete(r, "source_relation")
		delete(r, "_fivetran_synced")
	}
	return rows
}

func (w *world) requireModel(name string, want ...row) {
	w.Helper()
	w.requireRows(name, want, w.model(name))
}

// joinRows makes one row of several, of which the later ones win.
func joinRows(parts ...row) row {
	all := row{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

func TestSalesModels(t *testing.T) {
	inBothModes(t, salesOptions, func(w *world, mode string) {
		a := newSalesAccount(w, mode)
		a.sync()

		path := []string{"due"}
		move := func(times int) {
			for range times {
				w.later(time.Minute)
				path = append(path, []string{"open", "trial", "won"}[(len(path)+1)%3])
				require.NoError(w, w.hub.Edit("deals", busyDeal, map[string]string{"dealstage": path[len(path)-1]}))
			}
		}
		move(12)
		survivor, err := w.hub.Merge("deals", winnerDeal, loserDeal)
		require.Equal(w, survivorDeal, survivor)
		require.NoError(w, errors.Join(err, w.hub.RemoveStage("deals", "sales", "trial"), w.hub.ArchiveOwner("2"),
			w.hub.Archive("deals", archivedDeal), w.hub.Archive("companies", dormant), w.hub.Archive("calls", archivedCall),
			w.hub.Edit("deals", busyDeal, map[string]string{"pipeline": "sales"}), w.hub.Edit("companies", acme, map[string]string{"city": "Zürich"})))
		a.sync()
		move(13)
		require.Empty(w, modelsLeftOut(a.sync()))
		// A deal that is merged away loses its history.
		maps.DeleteFunc(a.revisions, func(f salesField, _ map[time.Time]hubspotsim.Revision) bool {
			return f.id == winnerDeal || f.id == loserDeal
		})

		var stays []string
		for _, v := range a.oldestFirst(salesField{"deals", busyDeal, "dealstage"}) {
			stays = append(stays, v.Value)
		}
		require.Equal(w, path, stays)
		require.Len(w, a.record("deals", busyDeal).History["dealstage"], 20, "HubSpot has forgotten the first six")

		a.requireOwnersAndDeals()
		a.requireCompanies()
		a.requireEngagements()
		a.requireDealStages()
		a.requireHistory("deals", "deal")
		a.requireHistory("companies", "company")
	})
}

// engagementCounts has 0 for each type that is not given.
func engagementCounts(given map[string]int) row {
	counts := row{}
	for _, kind := range append([]string{"incoming_emails", "forwarded_emails"}, activityTypes...) {
		counts["count_engagement_"+kind] = given[kind]
	}
	return counts
}

func (a *salesAccount) requireOwnersAndDeals() {
	ann := row{"owner_id": 1, "owner_active_user_id": 71, "owner_email_address": "ann@example.com", "owner_full_name": "Ann O'Neil",
		"owner_primary_team_id": 9, "owner_primary_team_name": "Süd", "owner_all_team_ids": "9,10", "owner_all_team_names": "Süd,Export",
		"owner_role_id": 5, "owner_role_name": "Seller"}
	archivedOwner := row{"owner_id": 2, "owner_email_address": "bo@example.com", "owner_full_name": "Bo"}
	a.requireModel("int_hubspot__owners_enhanced", ann, archivedOwner, row{"owner_id": 3})

	in := func(pipeline, pipelineLabel, stage, stageLabel string) row {
		return row{"deal_pipeline_id": pipeline, "pipeline_label": pipelineLabel, "deal_pipeline_stage_id": stage, "pipeline_stage_label": stageLabel,
			"is_pipeline_active": true, "deal_pipeline_created_at": salesFounded, "deal_pipeline_updated_at": salesRevised}
	}
	var enhanced, counted []row
	deal := func(id int64, name string, counts map[string]int, parts ...row) {
		r := joinRows(row{"deal_id": id, "deal_name": name, "created_date": a.record("deals", id).CreatedAt, "portal_id": a.hub.PortalID(),
			"is_deal_deleted": false, "is_deal_pipeline_deleted": false, "is_deal_pipeline_stage_deleted": false}, joinRows(parts...))
		enhanced, counted = append(enhanced, r), append(counted, joinRows(r, engagementCounts(counts)))
	}
	// One call, by a link that has the plain type and two labels.
	deal(busyDeal, "Busy", map[string]int{"calls": 3, "emails": 1}, ann, in("sales", "Sales", "won", "Won"),
		row{"amount": "1200.5000000000", "description": "Größer", "closed_date": salesRevised})
	deal(unownedDeal, "Unowned", map[string]int{"calls": 1, "incoming_emails": 1}, in("sales", "Sales", "trial", "Trial"), row{"is_deal_pipeline_stage_deleted": true})
	deal(orphanDeal, "Orphan", map[string]int{"meetings": 1}, archivedOwner, in("sales", "Sales", "open", "Open"))
	deal(strayDeal, "Stray", nil, row{"owner_id": 404, "deal_pipeline_stage_id": "unknown"})
	deal(archivedDeal, "Archived", nil, in("renewals", "Renewals", "due", "Due"), row{"is_deal_deleted": true})
	deal(survivorDeal, "Winner", map[string]int{"notes": 1}, in("sales", "Sales", "won", "Won"), row{"merged_deal_ids": "[99,100]"})
	a.requireModel("int_hubspot__deals_enhanced", enhanced...)
	a.requireModel("hubspot__deals", counted...)
}

func (a *salesAccount) requireCompanies() {
	a.requireModel("hubspot__companies",
		joinRows(engagementCounts(map[string]int{"calls": 1, "forwarded_emails": 1, "tasks": 1}), row{"company_id": acme, "is_company_deleted": false,
			"company_name": "Acme", "description": "Anvils", "created_date": a.record("companies", acme).CreatedAt, "industry": "RETAIL", "street_address": "1 Main St",
			"street_address_2": "Floor 2", "city": "Zürich", "state": "BE", "country": "CH", "company_annual_revenue": "5000000.0000000000"}),
		joinRows(engagementCounts(nil), row{"company_id": dormant, "is_company_deleted": true, "company_name": "Dormant", "created_date": a.record("companies", dormant).CreatedAt}))
}

func (a *salesAccount) requireEngagements() {
	want := tables{}
	activity := func(of string, id int64, kind string, links, own row) {
		record, common := a.record(of, id), joinRows(links, row{"engagement_id": id, "engagement_type": kind})
		want["hubspot__engagements"] = append(want["hubspot__engagements"], joinRows(common, row{"portal_id": a.hub.PortalID()}))
		want["hubspot__engagement_"+of] = append(want["hubspot__engagement_"+of],
			joinRows(common, row{"is_active": true, "object_id": id, "created_timestamp": record.CreatedAt, "lastmodifieddate": record.UpdatedAt}, own))
	}
	activity("calls", demoCall, "CALL", row{"contact_ids": "[999,1000]", "deal_ids": "[9,9,9,10]", "company_ids": "[201]"},
		row{"occurred_timestamp": salesRevised, "owner_id": 1, "team_id": 9, "call_title": "Demo", "property_mood": "good"})
	activity("calls", archivedCall, "CALL", nil, row{"is_active": false})
	activity("emails", sentEmail, "EMAIL", row{"deal_ids": "[9]"}, row{"email_direction": "EMAIL", "email_subject": "Offer"})
	activity("emails", incomingEmail, "INCOMING_EMAIL", row{"deal_ids": "[10]"}, row{"email_direction": "INCOMING_EMAIL"})
	activity("emails", forwardedEmail, "FORWARDED_EMAIL", row{"company_ids": "[201]"}, row{"email_direction": "FORWARDED_EMAIL"})
	activity("meetings", meeting, "MEETING", row{"deal_ids": "[11]"}, row{"meeting_title": "Kick-off"})
	activity("notes", memo, "NOTE", row{"deal_ids": "[101]"}, row{"note_body": "Call back"})
	activity("tasks", chore, "TASK", row{"company_ids": "[201]"}, row{"property_hs_engagement_type": "TODO"})
	for name, rows := range want {
		a.requireModel(name, rows...)
	}
}

// changeSource names who made a revision, in columns with a prefix.
func changeSource(prefix string, v hubspotsim.Revision) row {
	r := row{prefix + "source": v.SourceType, prefix + "source_id": v.SourceID}
	maps.DeleteFunc(r, func(_ string, v any) bool { return v == "" })
	return r
}

func (a *salesAccount) requireDealStages() {
	stage := func(pipeline row, label string, order int, probability string, closed bool) row {
		return joinRows(pipeline, row{"pipeline_stage_label": label, "pipeline_stage_display_order": order, "pipeline_stage_probability": probability,
			"is_pipeline_stage_closed": closed, "is_pipeline_stage_active": true, "is_pipeline_active": true,
			"deal_pipeline_stage_created_at": salesFounded, "deal_pipeline_stage_updated_at": salesRevised})
	}
	sales := row{"pipeline_id": "sales", "pipeline_label": "Sales", "pipeline_display_order": 1}
	stages := map[string]row{
		"open": stage(sales, "Open", 0, "0.2000000000", false), "trial": stage(sales, "Trial", 1, "0.5000000000", false), "won": stage(sales, "Won", 2, "1.0000000000", true),
		"due": stage(row{"pipeline_id": "renewals", "pipeline_label": "Renewals", "pipeline_display_order": 2}, "Due", 0, "0.7500000000", false),
	}
	var want []row
	for id, name := range map[int64]string{busyDeal: "Busy", unownedDeal: "Unowned", orphanDeal: "Orphan", strayDeal: "Stray", archivedDeal: "Archived", survivorDeal: "Winner"} {
		stays := a.oldestFirst(salesField{"deals", id, "dealstage"})
		for i, v := range stays {
			r := joinRows(stages[v.Value], changeSource("", v), row{"deal_stage_id": fmt.Sprint(id, "-", i+1), "deal_id": id, "deal_name": name, "pipeline_stage_id": v.Value,
				"date_stage_entered": v.Timestamp, "date_stage_exited": time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC), "is_stage_active": true,
				"is_deal_deleted": id == archivedDeal, "is_deal_pipeline_deleted": false, "is_deal_pipeline_stage_deleted": v.Value == "trial"})
			if i+1 < len(stays) {
				r["date_stage_exited"], r["is_stage_active"] = stays[i+1].Timestamp, false
			}
			if id == survivorDeal {
				r["merged_deal_ids"] = "[99,100]"
			}
			want = append(want, r)
		}
	}
	require.Len(a, want, 26+5)
	a.requireModel("hubspot__deal_stages", want...)
}

func (a *salesAccount) requireHistory(of, singular string) {
	var want []row
	for field := range a.revisions {
		if field.of != of || field.name == "dealstage" {
			continue
		}
		revisions, name := a.oldestFirst(field), field.name
		if name == "pipeline" {
			name = "deal_pipeline_id"
		}
		for i, v := range revisions {
			id := md5.Sum(fmt.Appendf(nil, "%s-%d-%s-", name, field.id, v.Timestamp.UTC().Format("2006-01-02 15:04:05.000000")))
			r := joinRows(changeSource("change_", v), row{singular + "_id": field.id, "field_name": name, "new_value": v.Value, "valid_from": v.Timestamp, "id": fmt.Sprintf("%x", id)})
			if i+1 < len(revisions) {
				r["valid_to"] = revisions[i+1].Timestamp
			}
			want = append(want, r)
		}
	}
	require.True(a, slices.ContainsFunc(want, func(r row) bool { return r["valid_to"] != nil }))
	a.requireModel("hubspot__"+singular+"_history", want...)
}

// modelsLeftOut returns the reason for each model that a run left out.
func modelsLeftOut(run report.Run) map[string]string {
	reasons := map[string]string{}
	for _, left := range run.LeftOut {
		if strings.Contains(left.Source, "hubspot__") {
			reasons[left.Source] = left.Reason
		}
	}
	return reasons
}

func TestModelsWithoutTheirInputs(t *testing.T) {
	onBoth(t, salesOptions, func(w *world) {
		w.configure("layouts: [fivetran]", "objects: deals", "lookups: [owners, teams, users, roles, pipelines]")
		a := &salesAccount{world: w}
		a.addLookups()
		a.addRecords()
		reasons := modelsLeftOut(w.run(0))
		require.Len(w, reasons, 9)
		require.Equal(w, "the model needs objects: companies, with history", reasons["hubspot__company_history"])
		require.Contains(w, reasons["hubspot__deals"], "calls:deals")
		require.Contains(w, reasons["hubspot__engagement_notes"], "objects: notes")

		before := w.model("int_hubspot__deals_enhanced")
		require.Len(w, before, 7)
		require.NoError(w, w.hub.Edit("deals", busyDeal, map[string]string{"dealname": "Renamed"}))
		w.hub.RevokeScope("settings.users.teams.read")
		failed := failures(w.run(3))
		require.ElementsMatch(w, []string{"team", "team_user", "int_hubspot__owners_enhanced", "int_hubspot__deals_enhanced"}, slices.Collect(maps.Keys(failed)))
		require.Contains(w, failed["int_hubspot__deals_enhanced"], "built from team, which failed")
		w.requireModel("int_hubspot__deals_enhanced", before...)
		require.Len(w, w.query("SELECT deal_id FROM "+martSchema+".hubspot__deal_stages WHERE deal_name = 'Renamed'"), 1)
	})
}
