package starter

import (
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// lookupTruth adds the tables of all lookups, with the properties of the given object types.
func (w *world) lookupTruth(want tables, objectTypes []string) {
	for name := range strings.FieldsSeq(`OWNERS TEAMS USERS ROLES PIPELINES PIPELINE_STAGES PROPERTY_DEFINITIONS PROPERTY_OPTIONS
		OBJECT_TYPE_DEFINITIONS LISTS LIST_MEMBERSHIPS MARKETING_EMAILS EMAIL_EVENTS FORMS FORM_SUBMISSIONS`) {
		want[name] = nil
	}
	id := func(text string) (n int64) {
		if text != "" {
			var err error
			n, err = strconv.ParseInt(text, 10, 64)
			require.NoError(w, err)
		}
		return n
	}
	// An array or object lands as the reply's text, and the ground truth marshals as it is served.
	asJSON := func(v any) string {
		text, err := json.Marshal(v, json.Deterministic(true))
		require.NoError(w, err)
		return string(text)
	}
	when := func(served bool, v any) any {
		if served {
			return v
		}
		return nil
	}

	for _, o := range w.hub.Owners() {
		want.add("OWNERS", row{"OWNERID": id(o.ID), "USERID": o.UserID, "USERIDINCLUDINGINACTIVE": o.UserIDIncludingInactive,
			"EMAIL": o.Email, "FIRSTNAME": o.FirstName, "LASTNAME": o.LastName, "TYPE": o.Type, "TEAMS": when(len(o.Teams) > 0, asJSON(o.Teams)),
			"ARCHIVED": o.Archived, "CREATEDAT": o.CreatedAt, "UPDATEDAT": o.UpdatedAt})
	}
	for _, t := range w.hub.Teams() {
		want.add("TEAMS", row{"TEAMID": id(t.ID), "NAME": t.Name, "USERIDS": asJSON(t.UserIDs), "SECONDARYUSERIDS": asJSON(t.SecondaryUserIDs)})
	}
	for _, u := range w.hub.Users() {
		want.add("USERS", row{"USERID": id(u.ID), "EMAIL": u.Email, "FIRSTNAME": u.FirstName, "LASTNAME": u.LastName,
			"ROLEID": id(u.RoleID), "ROLEIDS": asJSON(u.RoleIDs), "PRIMARYTEAMID": id(u.PrimaryTeamID),
			"SECONDARYTEAMIDS": when(len(u.SecondaryTeamIDs) > 0, asJSON(u.SecondaryTeamIDs)), "SUPERADMIN": u.SuperAdmin})
	}
	for _, r := range w.hub.Roles() {
		want.add("ROLES", row{"ROLEID": id(r.ID), "NAME": r.Name, "REQUIRESBILLINGWRITE": r.RequiresBillingWrite})
	}

	for _, name := range []string{"deals", "tickets", "leads"} {
		typeID := w.hub.TypeID(name)
		for _, p := range w.hub.Pipelines(name) {
			want.add("PIPELINES", row{"OBJECTTYPEID": typeID, "PIPELINEID": p.ID, "LABEL": p.Label, "DISPLAYORDER": p.DisplayOrder,
				"ARCHIVED": p.Archived, "CREATEDAT": p.CreatedAt, "UPDATEDAT": p.UpdatedAt})
			for _, s := range p.Stages {
				closed := s.Metadata["isClosed"]
				want.add("PIPELINE_STAGES", row{"OBJECTTYPEID": typeID, "PIPELINEID": p.ID, "STAGEID": s.ID, "LABEL": s.Label,
					"DISPLAYORDER": s.DisplayOrder, "METADATA": asJSON(s.Metadata), "ISCLOSED": when(closed != "", closed == "true"),
					"ARCHIVED": s.Archived, "CREATEDAT": s.CreatedAt, "UPDATEDAT": s.UpdatedAt})
			}
		}
	}

	for _, name := range objectTypes {
		typeID := w.hub.TypeID(name)
		for _, d := range w.hub.Definitions(name) {
			want.add("PROPERTY_DEFINITIONS", row{"OBJECTTYPEID": typeID, "NAME": d.Name, "LABEL": d.Label, "DESCRIPTION": d.Description,
				"GROUPNAME": d.GroupName, "TYPE": d.Type, "FIELDTYPE": d.FieldType, "REFERENCEDOBJECTTYPE": d.ReferencedObjectType,
				"CALCULATED": d.Calculated, "HIDDEN": d.Hidden, "HASUNIQUEVALUE": d.HasUniqueValue, "HUBSPOTDEFINED": when(d.HubSpotDefined, true),
				"READONLYVALUE": d.ModificationMetadata.ReadOnlyValue, "DISPLAYORDER": d.DisplayOrder, "CREATEDAT": d.CreatedAt, "UPDATEDAT": d.UpdatedAt})
			for _, o := range d.Options {
				want.add("PROPERTY_OPTIONS", row{"OBJECTTYPEID": typeID, "NAME": d.Name, "VALUE": o.Value, "LABEL": o.Label,
					"DISPLAYORDER": o.DisplayOrder, "HIDDEN": o.Hidden})
			}
		}
	}
	for _, t := range hubspot.StandardTypes() {
		want.add("OBJECT_TYPE_DEFINITIONS", row{"OBJECTTYPEID": t.ID, "NAME": t.Name})
	}
	for _, t := range w.hub.CustomTypes() {
		want.add("OBJECT_TYPE_DEFINITIONS", row{"OBJECTTYPEID": t.ID, "NAME": t.Name, "FULLYQUALIFIEDNAME": t.FullyQualifiedName,
			"SINGULARLABEL": t.Singular, "PLURALLABEL": t.Name, "PRIMARYDISPLAYPROPERTY": "name", "REQUIREDPROPERTIES": `["name"]`})
	}

	for _, l := range w.hub.Lists() {
		want.add("LISTS", row{"LISTID": id(l.ID), "NAME": l.Name, "OBJECTTYPEID": l.ObjectTypeID, "LISTTYPE": l.ProcessingType,
			"PROCESSINGSTATUS": l.ProcessingStatus, "SIZE": l.Size, "LISTVERSION": l.Version, "CREATEDBYID": id(l.CreatedByID),
			"UPDATEDBYID": id(l.UpdatedByID), "CREATEDAT": l.CreatedAt, "UPDATEDAT": l.UpdatedAt, "FILTERSUPDATEDAT": l.FiltersUpdatedAt})
		for m := range w.hub.Memberships(l.ID) {
			want.add("LIST_MEMBERSHIPS", row{"LISTID": id(l.ID), "OBJECTTYPEID": l.ObjectTypeID, "OBJECTID": m.RecordID, "ADDEDAT": m.AddedAt})
		}
	}

	for _, e := range w.hub.MarketingEmails() {
		want.add("MARKETING_EMAILS", row{"EMAILID": id(e.ID), "NAME": e.Name, "SUBJECT": e.Subject, "STATE": e.State, "TYPE": e.Type,
			"SUBCATEGORY": e.Subcategory, "FROMNAME": e.From.FromName, "REPLYTO": e.From.ReplyTo, "RECIPIENTS": when(e.To.Lists != nil, asJSON(e.To)),
			"CONTENT": when(e.Content != hubspotsim.EmailContent{}, asJSON(e.Content)), "CAMPAIGN": e.Campaign, "CAMPAIGNNAME": e.CampaignName,
			"PRIMARYEMAILCAMPAIGNID": id(e.PrimaryEmailCampaignID), "ALLEMAILCAMPAIGNIDS": when(len(e.AllEmailCampaignIDs) > 0, asJSON(e.AllEmailCampaignIDs)),
			"ISPUBLISHED": e.IsPublished, "ISTRANSACTIONAL": e.IsTransactional, "ISAB": e.IsAB, "PUBLISHDATE": e.PublishDate,
			"PUBLISHEDAT": e.PublishedAt, "ARCHIVED": e.Archived, "CREATEDAT": e.CreatedAt, "UPDATEDAT": e.UpdatedAt})
	}
	for e := range w.hub.EmailEvents() {
		want.add("EMAIL_EVENTS", row{"ID": e.ID, "CREATEDAT": e.Created, "TYPE": e.Type, "RECIPIENT": e.Recipient,
			"EMAILCAMPAIGNID": e.EmailCampaignID, "APPID": e.AppID, "URL": e.URL, "USERAGENT": e.UserAgent,
			"BROWSER": when(len(e.Browser) > 0, asJSON(e.Browser)), "LOCATION": when(len(e.Location) > 0, asJSON(e.Location)),
			"FILTEREDEVENT": when(e.Filtered != nil, e.Filtered)})
	}

	for _, f := range w.hub.Forms() {
		want.add("FORMS", row{"FORMID": f.ID, "NAME": f.Name, "FORMTYPE": f.FormType, "FIELDGROUPS": asJSON(f.FieldGroups),
			"CONFIGURATION": asJSON(f.Configuration), "DISPLAYOPTIONS": asJSON(f.DisplayOptions),
			"ARCHIVED": f.Archived, "CREATEDAT": f.CreatedAt, "UPDATEDAT": f.UpdatedAt})
		for s := range w.hub.Submissions(f.ID) {
			want.add("FORM_SUBMISSIONS", row{"FORMID": f.ID, "CONVERSIONID": s.ConversionID, "SUBMITTEDAT": s.SubmittedAt,
				"PAGEURL": s.PageURL, "FIELDVALUES": asJSON(s.Values)})
		}
	}
}

func TestLookupsEqualHubSpot(t *testing.T) {
	onBoth(t, hubspotsim.Demo(), func(w *world) {
		sync := selection{objects: []string{"contacts", "deals", "cars"}}
		w.configure(sync.settings("lookups: all")...)
		w.run(0)
		want := w.truth(sync)
		w.lookupTruth(want, sync.objects)
		for name, rows := range want {
			require.NotEmpty(w, rows, name)
		}
		w.requireExact(want)
	})
}
