package hubspotsim_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func (a account) asRecord(typeID string, r result) hubspotsim.Record {
	record := hubspotsim.Record{
		TypeID: typeID, ID: a.number(r.ID), CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt,
		Values: map[string]string{}, History: map[string][]hubspotsim.Revision{},
	}
	for name, value := range r.Properties {
		if value != nil && *value != "" {
			record.Values[name] = *value
		}
	}
	for name, entries := range r.PropertiesWithHistory {
		for _, e := range entries {
			revision := hubspotsim.Revision{Timestamp: e.Timestamp, SourceType: e.SourceType, SourceID: e.SourceID, UpdatedByUserID: e.UpdatedByUserID}
			if e.Value != nil {
				revision.Value = *e.Value
			}
			record.History[name] = append(record.History[name], revision)
		}
	}
	return record
}

func TestRepliesMatchTheGroundTruth(t *testing.T) {
	for _, quirks := range []hubspotsim.Quirks{{}, {UnknownFields: true, HistoryWithoutValues: true, OpaqueListCursors: true}} {
		a := demo(t, quirks)
		ids := a.ids("deals")
		require.NoError(t, a.Edit("deals", ids[0], map[string]string{"dealname": "\"é\x01🚀\\"}))
		require.NoError(t, a.Clear("deals", ids[1], "dealname"))
		require.NoError(t, a.CreateWithID("deals", 5, map[string]string{"amount": "1"}))
		_, err := a.Merge("deals", ids[2], ids[3])
		require.NoError(t, err)
		for _, typeID := range []string{"0-3", "0-5", "2-12345"} {
			names := strings.Join(a.propertyNames(typeID), ",")
			var got []hubspotsim.Record
			for _, r := range a.all(objects + typeID + "?limit=50&properties=" + names + "&propertiesWithHistory=" + names) {
				got = append(got, a.asRecord(typeID, r))
			}
			require.Equal(t, slices.Collect(a.Records(typeID)), got)
		}
	}
}

func TestDemoIsAwkward(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	require.Greater(t, a.ids("contacts")[0], int64(1<<32))
	require.Greater(t, a.ids("cars")[0], int64(1<<53))
	for typeName, historyCap := range map[string]int{"contacts": 45, "deals": 20} {
		var longest, deepest, cleared int
		for r := range a.Records(typeName) {
			longest = max(longest, utf8.RuneCountInString(r.Values["long_text"]))
			deepest = max(deepest, len(r.History["often_edited"]))
			if r.History["often_cleared"] != nil && r.Values["often_cleared"] == "" {
				cleared++
			}
			require.True(t, slices.IsSortedFunc(r.History["often_edited"], func(a, b hubspotsim.Revision) int { return b.Timestamp.Compare(a.Timestamp) }))
			require.True(t, r.UpdatedAt.Before(a.Now().AddDate(0, 0, -2)))
		}
		require.Equal(t, 65536, longest)
		require.Equal(t, historyCap, deepest)
		require.Positive(t, cleared)
	}
}

func TestReferenceHasItsShape(t *testing.T) {
	s := hubspotsim.New(hubspotsim.Reference().Scaled(0.005))
	require.Len(t, s.Properties("contacts"), 400)
	require.Len(t, s.Properties("contacts")[399].Name, 25)
	var records, values, revisions float64
	for r := range s.Records("contacts") {
		records++
		for _, history := range r.History {
			values, revisions = values+1, revisions+float64(len(history))
		}
	}
	require.InDelta(t, 500, records, 0)
	require.InDelta(t, 0.15, values/records/400, 0.005)
	require.InDelta(t, 1.5, revisions/values, 0.06)
}

func TestRequestsPastACapAreRefused(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	ids := a.ids("contacts")
	email, one := []string{"email"}, filter("email", "EQ", "a")
	for name, c := range map[string]struct {
		path    string
		payload body
		want    int
	}{
		"list of 100":            {contacts + "?limit=100", nil, 200},
		"list of 101":            {contacts + "?limit=101", nil, 400},
		"list of 51, history":    {contacts + "?limit=51&propertiesWithHistory=email", nil, 400},
		"batch of 100":           {contacts + "/batch/read", body{"inputs": inputs(ids[:100]...), "propertiesWithHistory": []string{}}, 200},
		"batch of 101":           {contacts + "/batch/read", body{"inputs": inputs(ids[:101]...)}, 400},
		"batch of 51, history":   {contacts + "/batch/read", body{"inputs": inputs(ids[:51]...), "propertiesWithHistory": email}, 400},
		"batch without inputs":   {contacts + "/batch/read", body{"Inputs": inputs(1)}, 400},
		"search of 201":          {contacts + "/search", body{"limit": 201}, 400},
		"search up to 10,000":    {contacts + "/search", body{"limit": 200, "after": "9800"}, 200},
		"search past 10,000":     {contacts + "/search", body{"limit": 1, "after": 10000}, 400},
		"two sorts":              {contacts + "/search", body{"sorts": []string{"email", "city"}}, 400},
		"seven filters":          {contacts + "/search", where(one, one, one, one, one, one, one), 400},
		"unknown filter":         {contacts + "/search", where(filter("nope", "EQ", 1)), 400},
		"id through a float":     {contacts + "/search", where(filter("hs_object_id", "GT", 9e21)), 400},
		"time of zero":           {contacts + "/search", where(filter("lastmodifieddate", "GT", 0)), 500},
		"1,001 association ids":  {pairs + "contacts/companies/batch/read", body{"inputs": inputs(make([]int64, 1001)...)}, 400},
		"archived meetings":      {objects + "meetings?archived=true", nil, 400},
		"unknown type":           {objects + "nope", nil, 400},
		"inactive type":          {objects + "0-410", nil, 400},
		"bare custom name":       {objects + "cars", nil, 400},
		"prefixed custom name":   {objects + "p_cars", nil, 200},
		"unknown record":         {contacts + "/1", nil, 404},
		"unknown version":        {"/crm/objects/2020-01/contacts", nil, 404},
		"URL of 16,000":          {contacts + "?properties=" + strings.Repeat("a", 16_000), nil, 200},
		"URL of 16,200":          {contacts + "?properties=" + strings.Repeat("a", 16_200), nil, 414},
		"events without a type":  {events, nil, 400},
		"event time as a number": {events + "?eventType=e_visited_page&occurredAfter=1700000000000", nil, 400},
	} {
		require.Equal(t, c.want, a.post(c.path, c.payload).code, name)
	}
}

func TestLegacyPathsGiveTheSameBodies(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	for dated, legacy := range map[string]string{
		details:                               "/account-info/v3/details",
		contacts:                              "/crm/v3/objects/0-1",
		"/crm/properties/2026-03/deals":       "/crm/v3/properties/deals",
		"/crm-object-schemas/2026-09/schemas": "/crm/v3/schemas",
		pairs + "deals/contacts/labels":       "/crm/v4/associations/deals/contacts/labels",
		events + "/event-types":               "/events/v3/events/event-types",
		"/events/2026-09/event-definitions":   "/events/v3/event-definitions",
	} {
		r := a.get(dated)
		require.Equal(t, http.StatusOK, r.code, dated)
		require.Equal(t, r.text, a.get(legacy).text)
	}
}

func TestUnsetIsNullAndUnknownIsIgnored(t *testing.T) {
	a := start(t, onlyContacts(0))
	require.NoError(t, a.CreateWithID("contacts", 7, map[string]string{"phone": "1"}))
	require.NoError(t, a.Clear("contacts", 7, "phone"))
	path := contacts + "/7?properties=city,phone,added&propertiesWithHistory=city"
	text := a.get(path).text
	for _, want := range []string{`"city":null`, `"phone":""`, `"city":[]`, `"hs_object_id":"7"`} {
		require.Contains(t, text, want)
	}
	require.NotContains(t, text, "added")

	require.NoError(t, a.AddProperty("contacts", hubspotsim.Property{Name: "added"}))
	require.Contains(t, a.get(path).text, `"added":null`)
	require.NoError(t, a.RemoveProperty("contacts", "phone"))
	require.NotContains(t, a.get(path).text, "phone")
	require.NotContains(t, a.propertyNames("contacts"), "phone")
	require.Equal(t, "phone", a.get("/crm/properties/2026-09/contacts?archived=true").Results[0].Name)
}

func TestArchiveRestoreAndDelete(t *testing.T) {
	a := start(t, onlyContacts(3))
	ids := a.ids("contacts")
	require.NoError(t, a.Archive("contacts", ids[0]))
	require.NoError(t, a.Delete("contacts", ids[1]))
	require.Error(t, a.Edit("contacts", ids[1], nil))
	require.Equal(t, ids[:1], a.idsIn(a.get(contacts+"?archived=true").Results))

	r := a.post(contacts+"/batch/read", body{"inputs": inputs(ids...)})
	require.Equal(t, http.StatusMultiStatus, r.code)
	require.Equal(t, ids[2:], a.idsIn(r.Results))
	require.Equal(t, []string{fmt.Sprint(ids[0]), fmt.Sprint(ids[1])}, r.Errors[0].Context["ids"])

	require.NoError(t, a.Restore("contacts", ids[0]))
	require.Equal(t, []int64{ids[0], ids[2]}, a.idsIn(a.get(contacts).Results))
}

func TestMergedIDsReadAsTheSurvivor(t *testing.T) {
	for _, keep := range []bool{false, true} {
		a := demo(t, hubspotsim.Quirks{MergeKeepsPrimaryID: keep})
		ids, company := a.ids("contacts"), a.ids("companies")[9]
		require.NoError(t, a.Link("contacts", ids[2], "companies", company))
		first, _ := a.Record("contacts", ids[1])
		survivor, err := a.Merge("contacts", ids[1], ids[2])
		require.NoError(t, err)
		require.Equal(t, keep, survivor == ids[1])

		r := a.post(contacts+"/batch/read", body{"inputs": inputs(ids[1], ids[2]), "properties": []string{"email", "hs_merged_object_ids"}})
		require.Equal(t, http.StatusOK, r.code)
		require.Equal(t, []int64{survivor}, a.idsIn(r.Results))
		require.Equal(t, first.Values["email"], *r.Results[0].Properties["email"])
		require.Contains(t, *r.Results[0].Properties["hs_merged_object_ids"], fmt.Sprint(ids[2]))
		require.NotContains(t, a.ids("contacts"), ids[2])
		require.True(t, slices.ContainsFunc(a.links("companies", "contacts"), func(l hubspotsim.Link) bool {
			return l.FromID == company && l.ToID == survivor
		}))
	}
}

func TestListOrders(t *testing.T) {
	for _, order := range []hubspotsim.ListOrder{hubspotsim.AscendingIDs, hubspotsim.DescendingIDs, hubspotsim.TwoPasses} {
		a := demo(t, hubspotsim.Quirks{ListOrder: order})
		require.NoError(t, a.CreateWithID("contacts", 3, nil))
		got := a.idsIn(a.all(contacts + "?limit=37"))
		require.Equal(t, order == hubspotsim.AscendingIDs, slices.IsSorted(got))
		slices.Sort(got)
		require.Equal(t, a.ids("contacts"), got)
	}
}

func TestQuirksTakeAwayWhatIsNotPromised(t *testing.T) {
	kind := demo(t, hubspotsim.Quirks{})
	harsh := demo(t, hubspotsim.Quirks{
		OpaqueListCursors: true, ShortURLs: true, SearchBodyLimit: true, EventsRefuseBigPages: true, DeadIDFailsBatch: true,
		SearchCutsValuesAt: 100, SearchOmitsReadTime: true, HistoryWithoutValues: true, ToObjectIDAsString: true,
	})
	ids := kind.ids("contacts")
	for path, payload := range map[string]body{
		contacts + "?after=12345":                             nil,
		contacts + "?properties=" + strings.Repeat("a", 9000): nil,
		contacts + "/search":                                  {"properties": []string{strings.Repeat("a", 3000)}},
		events + "?eventType=e_visited_page&limit=101":        nil,
		pairs + "contacts/companies/batch/read":               {"inputs": inputs(ids[0], 1)},
	} {
		require.Less(t, kind.post(path, payload).code, 300)
		require.Contains(t, []int{400, 414}, harsh.post(path, payload).code)
	}
	search := body{"properties": []string{"long_text", "days_open"}}
	require.Regexp(t, `"days_open":"`, kind.post(contacts+"/search", search).text)
	cut := harsh.post(contacts+"/search", search)
	require.NotRegexp(t, `"days_open":"`, cut.text)
	require.Equal(t, 100, utf8.RuneCountInString(*cut.Results[1].Properties["long_text"]))

	history := contacts + "?limit=50&propertiesWithHistory=often_cleared"
	require.Contains(t, kind.get(history).text, `{"value":"",`)
	require.Contains(t, harsh.get(history).text, `{"timestamp":`)
	links := body{"inputs": inputs(ids[0])}
	require.Contains(t, kind.post(pairs+"0-1/0-2/batch/read", links).text, `"toObjectId":9`)
	require.Contains(t, harsh.post(pairs+"0-1/0-2/batch/read", links).text, `"toObjectId":"9`)
}
