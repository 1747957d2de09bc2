package hubspot

import (
	"net/url"
	"strings"
)

// path is an API path in which each {} stands for an object type or an id.
type path string

// Every path that the client calls. HubSpot supports a dated version for at
// least 18 months.
const (
	pathAccount          path = "/account-info/2026-09/details"
	pathObjects          path = "/crm/objects/2026-09/{}"
	pathSearch           path = "/crm/objects/2026-09/{}/search"
	pathBatchRead        path = "/crm/objects/2026-09/{}/batch/read"
	pathBatchWrite       path = "/crm/objects/2026-09/{}/batch/{}"
	pathLinkWrite        path = "/crm/associations/2026-09/{}/{}/batch/create"
	pathLinkDefault      path = "/crm/associations/2026-09/{}/{}/batch/associate/default"
	pathProperties       path = "/crm/properties/2026-09/{}"
	pathSchemas          path = "/crm-object-schemas/2026-09/schemas"
	pathLinkTypes        path = "/crm/associations/2026-09/{}/{}/labels"
	pathLinks            path = "/crm/associations/2026-09/{}/{}/batch/read"
	pathEvents           path = "/events/event-occurrences/2026-09"
	pathEventTypes       path = "/events/event-occurrences/2026-09/event-types"
	pathEventDefinitions path = "/events/2026-09/event-definitions"
	pathOwners           path = "/crm/owners/2026-09"
	pathPipelines        path = "/crm/pipelines/2026-09/{}"
	pathLists            path = "/crm/lists/2026-09/search"
	pathMemberships      path = "/crm/lists/2026-09/{}/memberships"
	pathUsers            path = "/settings/users/2026-03"
	pathRoles            path = "/settings/users/2026-03/roles"
	pathTeams            path = "/settings/users/2026-03/teams"
	pathMarketingEmails  path = "/marketing/emails/2026-09"

	// These have no dated version.
	pathEmailEvents path = "/email/public/v1/events"
	pathForms       path = "/marketing/v3/forms"
	pathSubmissions path = "/form-integrations/v1/submissions/forms/{}"
)

// with fills in the placeholders, in order.
func (p path) with(segments ...string) path {
	filled := string(p)
	for _, segment := range segments {
		filled = strings.Replace(filled, "{}", url.PathEscape(segment), 1)
	}
	return path(filled)
}
