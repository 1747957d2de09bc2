package hubspotsim

import (
	"net/http"
	"strings"
)

// Family names a kind of request, in hooks and statistics.
type Family string

// The families of requests.
const (
	FamilyAccount          Family = "account"
	FamilyUsage            Family = "usage"
	FamilyProperties       Family = "properties"
	FamilySchemas          Family = "schemas"
	FamilyList             Family = "list"
	FamilyGet              Family = "get"
	FamilyBatchRead        Family = "batch_read"
	FamilySearch           Family = "search"
	FamilyCreate           Family = "create"
	FamilyUpdate           Family = "update"
	FamilyUpsert           Family = "upsert"
	FamilyArchive          Family = "archive"
	FamilyAssociate        Family = "associate"
	FamilyAssociations     Family = "associations"
	FamilyLabels           Family = "labels"
	FamilyEventTypes       Family = "event_types"
	FamilyEvents           Family = "events"
	FamilyEventDefinitions Family = "event_definitions"
	FamilyOwners           Family = "owners"
	FamilyUsers            Family = "users"
	FamilyRoles            Family = "roles"
	FamilyTeams            Family = "teams"
	FamilyPipelines        Family = "pipelines"
	FamilyLists            Family = "lists"
	FamilyListsByID        Family = "lists_by_id"
	FamilyMemberships      Family = "memberships"
	FamilyMarketingEmails  Family = "marketing_emails"
	FamilyEmailEvents      Family = "email_events"
	FamilyForms            Family = "forms"
	FamilySubmissions      Family = "submissions"
	FamilyUnknown          Family = "unknown" // no such path
)

// Writes reports whether the family's requests change the account.
func (f Family) Writes() bool {
	return f == FamilyCreate || f == FamilyUpdate || f == FamilyUpsert || f == FamilyArchive || f == FamilyAssociate
}

// api is a group of endpoints under its dated and legacy path prefixes. {v} stands for each dated version.
type api struct {
	prefixes  []string
	endpoints []endpoint
}

// endpoint is one operation. The path wildcards {type} and {to} are resolved,
// and their scopes checked, before serve runs under the account's lock, which only a write holds alone.
type endpoint struct {
	method, path string
	family       Family
	bucket       bucket
	scopes       []string // any one of which is needed, besides those of the types
	serve        func(*Server, *call) *apiError
}

var datedVersions = []string{"2026-03", "2026-09"}

func routes() []api {
	const get, post = http.MethodGet, http.MethodPost
	oauth, events, definitions := []string{"oauth"}, []string{eventsScope}, []string{definitionsScope}
	custom := []string{"crm.schemas.custom.read", "crm.objects.custom.read"}
	users, lists := []string{usersScope, "crm.objects.users.read"}, []string{listsScope}
	content, forms := []string{contentScope}, []string{formsScope}
	return []api{
		{[]string{"/account-info/{v}", "/account-info/v3"}, []endpoint{
			{get, "/details", FamilyAccount, general, oauth, (*Server).accountDetails},
			{get, "/api-usage/daily/private-apps", FamilyUsage, general, oauth, (*Server).dailyUsage},
		}},
		{[]string{"/crm/properties/{v}", "/crm/v3/properties"}, []endpoint{
			{get, "/{type}", FamilyProperties, general, nil, (*Server).listProperties},
		}},
		{[]string{"/crm-object-schemas/{v}", "/crm-object-schemas/v3", "/crm/v3"}, []endpoint{
			{get, "/schemas", FamilySchemas, general, custom, (*Server).listSchemas},
		}},
		{[]string{"/crm/object-library/{v}"}, []endpoint{
			{get, "/enablement", FamilySchemas, general, oauth, (*Server).enablement},
		}},
		{[]string{"/crm/objects/{v}", "/crm/v3/objects"}, []endpoint{
			{get, "/{type}", FamilyList, general, nil, (*Server).listObjects},
			{get, "/{type}/{id}", FamilyGet, general, nil, (*Server).getObject},
			{post, "/{type}/batch/read", FamilyBatchRead, general, nil, (*Server).batchRead},
			{post, "/{type}/batch/create", FamilyCreate, general, nil, (*Server).writeObjects},
			{post, "/{type}/batch/update", FamilyUpdate, general, nil, (*Server).writeObjects},
			{post, "/{type}/batch/upsert", FamilyUpsert, general, nil, (*Server).writeObjects},
			{post, "/{type}/batch/archive", FamilyArchive, general, nil, (*Server).archiveObjects},
			{post, "/{type}/search", FamilySearch, searches, nil, (*Server).search},
		}},
		{[]string{"/crm/associations/{v}", "/crm/v4/associations"}, []endpoint{
			{post, "/{type}/{to}/batch/read", FamilyAssociations, associations, nil, (*Server).readAssociations},
			{post, "/{type}/{to}/batch/create", FamilyAssociate, associations, nil, (*Server).labelLinks},
			{post, "/{type}/{to}/batch/associate/default", FamilyAssociate, associations, nil, (*Server).defaultLinks},
			{get, "/{type}/{to}/labels", FamilyLabels, associations, nil, (*Server).listLabels},
		}},
		{[]string{"/events/event-occurrences/{v}", "/events/v3/events"}, []endpoint{
			{get, "", FamilyEvents, general, events, (*Server).listEvents},
			{get, "/{$}", FamilyEvents, general, events, (*Server).listEvents},
			{get, "/event-types", FamilyEventTypes, general, events, (*Server).listEventTypes},
		}},
		{[]string{"/events/{v}/event-definitions", "/events/v3/event-definitions"}, []endpoint{
			{get, "", FamilyEventDefinitions, general, definitions, (*Server).listEventDefinitions},
			{get, "/{event}", FamilyEventDefinitions, general, definitions, (*Server).getEventDefinition},
		}},
		{[]string{"/crm/owners/{v}", "/crm/v3/owners"}, []endpoint{
			{get, "", FamilyOwners, general, []string{ownersScope}, (*Server).listOwners},
		}},
		{[]string{"/settings/users/2026-09"}, []endpoint{
			{get, "", FamilyUsers, general, users, (*Server).listUsers},
		}},
		{[]string{"/settings/users/2026-03", "/settings/v3/users", "/settings/users/v3"}, []endpoint{
			{get, "", FamilyUsers, general, users, (*Server).listUsers},
			{get, "/roles", FamilyRoles, general, users, (*Server).listRoles},
			{get, "/teams", FamilyTeams, general, []string{teamsScope}, (*Server).listTeams},
		}},
		{[]string{"/crm/pipelines/{v}", "/crm/v3/pipelines"}, []endpoint{
			{get, "/{type}", FamilyPipelines, general, nil, (*Server).listPipelines},
		}},
		{[]string{"/crm/lists/{v}", "/crm/v3/lists"}, []endpoint{
			{get, "", FamilyListsByID, general, lists, (*Server).getLists},
			{post, "/search", FamilyLists, general, lists, (*Server).searchLists},
			{get, "/{list}/memberships", FamilyMemberships, general, lists, (*Server).listMemberships},
		}},
		{[]string{"/marketing/emails/{v}", "/marketing/v3/emails"}, []endpoint{
			{get, "", FamilyMarketingEmails, general, content, (*Server).listMarketingEmails},
		}},
		{[]string{"/email/public/v1/events"}, []endpoint{
			{get, "", FamilyEmailEvents, general, content, (*Server).listEmailEvents},
		}},
		{[]string{"/marketing/v3/forms"}, []endpoint{
			{get, "", FamilyForms, general, forms, (*Server).listForms},
		}},
		{[]string{"/form-integrations/v1/submissions/forms"}, []endpoint{
			{get, "/{form}", FamilySubmissions, general, forms, (*Server).listSubmissions},
		}},
	}
}

func (s *Server) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	handle := func(pattern string, e endpoint) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.exchange(w, r, e) })
	}
	for _, group := range routes() {
		for _, prefix := range withVersions(group.prefixes) {
			for _, e := range group.endpoints {
				handle(e.method+" "+prefix+e.path, e)
			}
		}
	}
	s.serveOAuth(mux)
	handle("/", endpoint{family: FamilyUnknown, serve: func(*Server, *call) *apiError { return htmlError(http.StatusNotFound) }})
	return mux
}

func withVersions(prefixes []string) (all []string) {
	for _, prefix := range prefixes {
		if !strings.Contains(prefix, "{v}") {
			all = append(all, prefix)
			continue
		}
		for _, version := range datedVersions {
			all = append(all, strings.Replace(prefix, "{v}", version, 1))
		}
	}
	return all
}

// ServeHTTP serves the API.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }
