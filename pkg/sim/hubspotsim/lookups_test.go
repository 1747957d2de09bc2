package hubspotsim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

const (
	owners          = "/crm/owners/2026-09"
	lists           = "/crm/lists/2026-09"
	marketingEmails = "/marketing/emails/2026-09"
	emailEvents     = "/email/public/v1/events"
	forms           = "/marketing/v3/forms"
	submissions     = "/form-integrations/v1/submissions/forms/"
)

func decoded[T any](a account, r reply) (into T) {
	a.t.Helper()
	require.Equal(a.t, http.StatusOK, r.code, r.text)
	require.NoError(a.t, json.Unmarshal([]byte(r.text), &into))
	return into
}

// page is get for entries whose fields have other shapes than those of a result.
func (a account) page(path string) reply {
	a.t.Helper()
	r, err := a.try(path, "Bearer "+a.Token(), nil)
	if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); !otherShape {
		require.NoError(a.t, err)
	}
	return r
}

func resultsOf[T any](a account, path string) []T {
	a.t.Helper()
	return decoded[struct{ Results []T }](a, a.get(path)).Results
}

func TestEachLookupHasItsPathsAndScope(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{UnknownFields: true})
	for scope, paths := range map[string][]string{
		"crm.objects.owners.read":   {owners, "/crm/v3/owners"},
		"settings.users.read":       {"/settings/users/2026-09", "/settings/v3/users", "/settings/users/2026-03/roles"},
		"settings.users.teams.read": {"/settings/users/2026-03/teams", "/settings/v3/users/teams"},
		"tickets":                   {"/crm/pipelines/2026-09/tickets", "/crm/v3/pipelines/0-5"},
		"crm.lists.read":            {lists + "/1/memberships", "/crm/v3/lists/2/memberships"},
		"content":                   {marketingEmails, "/marketing/v3/emails"},
		"forms":                     {forms, submissions + a.Forms()[0].ID},
	} {
		for _, path := range paths {
			require.NotEmpty(t, a.page(path).Results, path)
		}
		a.RevokeScope(scope)
		a.RevokeScope("crm.objects.users.read")
		for _, path := range paths {
			require.Equal(t, http.StatusForbidden, a.get(path).code, path)
		}
	}
}

func TestOwnersAndStagesAreThoseOfTheRecords(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	require.NoError(t, a.ArchiveOwner("101"))
	require.Len(t, a.all(owners+"?limit=2"), 3)
	gone := resultsOf[body](a, owners+"?archived=true")
	require.Len(t, gone, 3)
	require.NotContains(t, gone[0], "userId")
	require.EqualValues(t, 7, gone[0]["userIdIncludingInactive"])

	known := []string{""}
	for _, owner := range a.Owners() {
		known = append(known, owner.ID)
	}
	pipeline := resultsOf[hubspotsim.Pipeline](a, "/crm/pipelines/2026-09/deals")[0]
	require.Equal(t, 1970, pipeline.CreatedAt.Year())
	for deal := range a.Records("deals") {
		require.Contains(t, known, deal.Values["hubspot_owner_id"])
		require.Equal(t, pipeline.ID, deal.Values["pipeline"])
		require.True(t, slices.ContainsFunc(pipeline.Stages, func(s hubspotsim.Stage) bool { return s.ID == deal.Values["dealstage"] }))
	}
	require.NoError(t, a.RemoveStage("deals", "default", "closedlost"))
	pipeline.Stages = pipeline.Stages[:5]
	require.Equal(t, pipeline, a.Pipelines("deals")[0])
}

func TestListSearchStopsAtTenThousand(t *testing.T) {
	a := start(t, hubspotsim.Options{Lookups: hubspotsim.LookupSpec{Lists: 10_100}})
	type page struct {
		Lists         []hubspotsim.List
		HasMore       bool
		Offset, Total int
	}
	last := decoded[page](a, a.post(lists+"/search", body{"offset": 9_900, "count": 500, "sort": "HS_LIST_ID"}))
	require.Equal(t, page{a.Lists()[9_900:10_000], true, 10_000, 10_100}, last)
	require.Equal(t, http.StatusBadRequest, a.post(lists+"/search", body{"offset": last.Offset}).code)
	require.Len(t, decoded[page](a, a.post(lists+"/search", body{})).Lists, 20)
	require.Empty(t, decoded[page](a, a.get(lists)).Lists)
}

func TestMembershipsArePagedOrRefused(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	members := slices.Collect(a.Memberships("1"))
	first := a.get(lists + "/1/memberships?limit=250")
	rest := "/memberships?after=" + first.Paging.Next.After
	require.Equal(t, members[250:], resultsOf[hubspotsim.Membership](a, lists+"/1"+rest))
	require.NoError(t, a.DeleteList("3"))
	for path, code := range map[string]int{"/2" + rest: 400, "/1/memberships?limit=251": 400, "/4/memberships": 400, "/3/memberships": 404} {
		require.Equal(t, code, a.get(lists+path).code, path)
	}
	added := a.AddList(hubspotsim.List{Name: "New"}, members[1], members[0])
	require.Equal(t, members[:2], resultsOf[hubspotsim.Membership](a, lists+"/"+added.ID+"/memberships"))
	require.NoError(t, a.RefuseList(added.ID))
	require.Equal(t, http.StatusBadRequest, a.get(lists+"/"+added.ID+"/memberships").code)
}

func TestEmailsAndFormsHideSomeByDefault(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	second := a.MarketingEmails()[1].UpdatedAt.Format(time.RFC3339Nano)
	for path, count := range map[string]int{
		marketingEmails + "?limit=2": 5, marketingEmails + "?archived=true": 1, marketingEmails + "?includeStats=true": 3,
		marketingEmails + "?updatedAfter=" + second: 3, marketingEmails + "?updatedBefore=" + second: 1,
		forms + "?limit=2": 1, forms + "?limit=2&formTypes=all": 4, forms + "?formTypes=all&archived=true": 1,
	} {
		r := a.page(path)
		for r.Paging.Next.After != "" {
			count, r = count-len(r.Results), a.page(path+"&after="+r.Paging.Next.After)
		}
		require.Len(t, r.Results, count, path)
	}
	for _, path := range []string{marketingEmails + "?limit=1", forms + "?limit=1&formTypes=all"} {
		encodedTwice := url.QueryEscape(a.page(path).Paging.Next.After)
		require.Equal(t, http.StatusBadRequest, a.get(path+"&after="+encodedTwice).code, path)
	}
}

func TestSubmissionsAreAwkward(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	form := submissions + a.Forms()[0].ID
	require.Equal(t, http.StatusBadRequest, a.get(form+"?limit=51").code)
	oldest := resultsOf[body](a, form+"?after="+a.get(form+"?limit=50").Paging.Next.After)
	require.Len(t, oldest, 5)
	require.NotContains(t, oldest[0], "conversionId")
	require.Greater(t, oldest[0]["submittedAt"], oldest[4]["submittedAt"])
	refused := a.get(submissions + a.Forms()[2].ID)
	require.Equal(t, http.StatusBadRequest, refused.code)
	require.Contains(t, refused.text, "FORM_TYPE_NOT_ALLOWED")
}

func TestEmailEventWindowsAreInclusiveAndNewestFirst(t *testing.T) {
	a := start(t, hubspotsim.Options{Lookups: hubspotsim.LookupSpec{EmailEvents: 500_000}})
	var want []string
	var from, to time.Time
	for event := range a.EmailEvents() {
		if want, to = append(want, event.ID), event.Created; len(want) == 1 {
			from = to
		} else if len(want) == 30 {
			break
		}
	}
	want = slices.Insert(want, 3, a.AddEmailEvent(hubspotsim.EmailEvent{Created: from.Add(time.Millisecond)}).ID)
	slices.Reverse(want)

	type page struct {
		Events  []hubspotsim.EmailEvent
		HasMore bool
		Offset  string
	}
	var got []string
	untyped := 0
	for p := (page{HasMore: true}); p.HasMore; {
		p = decoded[page](a, a.get(fmt.Sprintf("%s?limit=7&startTimestamp=%d&endTimestamp=%d&offset=%s",
			emailEvents, from.UnixMilli(), to.UnixMilli(), p.Offset)))
		require.NotEmpty(t, p.Offset)
		for _, event := range p.Events {
			if got = append(got, event.ID); event.Type == "" {
				untyped++
			}
		}
	}
	require.Equal(t, want, got)
	require.Equal(t, 3, untyped)
}
