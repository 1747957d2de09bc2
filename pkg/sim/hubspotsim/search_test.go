package hubspotsim_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func (a account) changeAtRandom(random *rand.Rand) {
	ids := a.ids("contacts")
	id := ids[random.IntN(len(ids))]
	var err error
	switch random.IntN(6) {
	case 0:
		err = a.Edit("contacts", id, map[string]string{"city": "Oslo"})
	case 1:
		err = a.Archive("contacts", id)
	case 2:
		err = a.Recalculate("contacts", id, "phone", "1")
	case 3:
		err = a.CreateWithID("contacts", 1+random.Int64N(ids[len(ids)-1]), nil)
	case 4:
		_, err = a.Create("contacts", nil)
	case 5:
		if id != ids[0] {
			_, err = a.Merge("contacts", id, ids[0])
		}
	}
	require.NoError(a.t, err)
}

func TestSearchAgreesWithAScanOfTheGroundTruth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := map[string]func(hubspotsim.Record) int64{
		"hs_object_id":     func(r hubspotsim.Record) int64 { return r.ID },
		"createdate":       func(r hubspotsim.Record) int64 { return r.CreatedAt.UnixMilli() },
		"lastmodifieddate": func(r hubspotsim.Record) int64 { return r.UpdatedAt.UnixMilli() },
	}
	operators := map[string][]int{"LT": {-1}, "LTE": {-1, 0}, "EQ": {0}, "NEQ": {-1, 1}, "GTE": {0, 1}, "GT": {1}}
	anyKey := func() string { return []string{"hs_object_id", "createdate", "lastmodifieddate"}[random.IntN(3)] }
	for _, sameTime := range []bool{false, true} {
		o := onlyContacts(120)
		o.Types[0].SameModifiedTime = sameTime
		a := start(t, o)
		for range 150 {
			a.changeAtRandom(random)
			all := slices.Collect(a.Records("contacts"))
			want, filters := slices.Clone(all), []body{}
			for range random.IntN(3) {
				name, operator := anyKey(), []string{"LT", "LTE", "EQ", "NEQ", "GTE", "GT"}[random.IntN(6)]
				bound := keys[name](all[random.IntN(len(all))])
				filters = append(filters, filter(name, operator, bound))
				want = slices.DeleteFunc(want, func(r hubspotsim.Record) bool {
					return !slices.Contains(operators[operator], cmp.Compare(keys[name](r), bound))
				})
			}
			by, direction, offset := anyKey(), "ASCENDING", random.IntN(len(want)+1)
			slices.SortStableFunc(want, func(a, b hubspotsim.Record) int { return cmp.Compare(keys[by](a), keys[by](b)) })
			if random.IntN(2) == 0 {
				direction = "DESCENDING"
				slices.Reverse(want)
			}
			request := where(filters...)
			request["sorts"], request["after"], request["limit"] = []body{{"propertyName": by, "direction": direction}}, offset, 30
			r := a.post(contacts+"/search", request)
			var wantIDs []int64
			for _, record := range want[offset:min(offset+30, len(want))] {
				wantIDs = append(wantIDs, record.ID)
			}
			require.Equal(t, len(want), r.Total, request)
			require.Equal(t, wantIDs, a.idsIn(r.Results), request)
			require.Equal(t, offset+30 < len(want), r.Paging.Next.After != "")
		}
	}
}

func TestSearchOperators(t *testing.T) {
	a := start(t, onlyContacts(0))
	for id, city := range map[int64]string{1: "New York", 2: "York", 3: ""} {
		require.NoError(t, a.CreateWithID("contacts", id, map[string]string{"city": city}))
	}
	for _, c := range []struct {
		filter body
		want   []int64
	}{
		{filter("city", "EQ", "york"), []int64{2}},
		{filter("city", "CONTAINS_TOKEN", "yo*"), []int64{1, 2}},
		{filter("city", "NOT_HAS_PROPERTY", ""), []int64{3}},
		{body{"propertyName": "city", "operator": "IN", "values": []string{"York", "new york"}}, []int64{1}},
		{body{"propertyName": "hs_object_id", "operator": "BETWEEN", "value": 2, "highValue": 3}, []int64{2, 3}},
		{filter("lastmodifieddate", "GT", "2020-01-01T00:00:00Z"), []int64{1, 2, 3}},
		{filter("hs_lastmodifieddate", "GT", "2020-01-01T00:00:00Z"), nil},
	} {
		r := a.post(contacts+"/search", where(c.filter))
		require.Equal(t, http.StatusOK, r.code)
		require.Equal(t, c.want, a.idsIn(r.Results), c.filter)
	}
}

func TestSearchLagsBehindChanges(t *testing.T) {
	o := onlyContacts(3)
	o.IndexLag = time.Hour
	a := start(t, o)
	ids := a.ids("contacts")
	recent := where(filter("lastmodifieddate", "GTE", a.Now().UnixMilli()))
	require.NoError(t, a.Edit("contacts", ids[0], map[string]string{"firstname": "Fresh"}))
	require.NoError(t, a.Delete("contacts", ids[1]))
	require.NoError(t, a.Recalculate("contacts", ids[2], "city", "Oslo"))
	created, err := a.Create("contacts", nil)
	require.NoError(t, err)
	require.NoError(t, a.HoldIndex("contacts", created))

	stale := a.post(contacts+"/search", body{})
	require.Equal(t, ids, a.idsIn(stale.Results))
	require.Equal(t, "Fresh", *stale.Results[0].Properties["firstname"])
	require.Zero(t, a.post(contacts+"/search", recent).Total)
	require.Equal(t, []int64{ids[0], ids[2], created}, a.idsIn(a.get(contacts).Results))

	a.SetClockOffset(time.Hour)
	require.Equal(t, 2, a.post(contacts+"/search", body{}).Total)
	require.Equal(t, ids[:1], a.idsIn(a.post(contacts+"/search", recent).Results))
	require.NoError(t, a.ReleaseIndex("contacts", created))
	require.Equal(t, []int64{ids[0], created}, a.idsIn(a.post(contacts+"/search", recent).Results))
}

func TestAHugeTypeIsDerivedOnDemand(t *testing.T) {
	a := start(t, onlyContacts(1_000_000_000))
	r := a.post(contacts+"/search", body{"after": 9999, "limit": 1})
	require.Equal(t, 1_000_000_000, r.Total)
	require.Equal(t, 1_000_000_000-10_000, a.post(contacts+"/search", where(filter("hs_object_id", "GT", r.Results[0].ID))).Total)
	require.Equal(t, r.Results[0].ID, a.get(fmt.Sprintf("%s?after=%s", contacts, r.Results[0].ID)).Results[0].ID)
}
