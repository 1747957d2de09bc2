package hubspotsim_test

import (
	"cmp"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func sortLinks(links []hubspotsim.Link) {
	slices.SortFunc(links, func(a, b hubspotsim.Link) int {
		return cmp.Or(cmp.Compare(a.FromID, b.FromID), cmp.Compare(a.ToID, b.ToID))
	})
}

// links reads a whole pair, following each record's cursor.
func (a account) links(from, to string) (links []hubspotsim.Link) {
	for pending := inputs(a.ids(from)...); len(pending) > 0; {
		r := a.post(pairs+from+"/"+to+"/batch/read", body{"inputs": pending})
		require.Len(a.t, pending, len(r.Results)+r.NumErrors)
		pending = nil
		for _, result := range r.Results {
			for _, l := range result.To {
				links = append(links, hubspotsim.Link{FromID: a.number(result.From.ID), ToID: a.number(l.ToObjectID.String()), Types: l.AssociationTypes})
			}
			if after := result.Paging.Next.After; after != "" {
				pending = append(pending, body{"id": result.From.ID, "after": after})
			}
		}
	}
	sortLinks(links)
	return links
}

func TestLinksMatchTheGroundTruthAndTheirMirror(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{AssociationPageSize: 40, UnknownFields: true})
	people, companies := a.ids("contacts"), a.ids("companies")
	require.NoError(t, a.Link("contacts", people[5], "companies", companies[7], "Primary", "Décideur"))
	require.NoError(t, a.Unlink("companies", companies[0], "contacts", people[6]))
	require.NoError(t, a.Archive("contacts", people[7]))
	_, err := a.Merge("companies", companies[3], companies[4])
	require.NoError(t, err)
	for _, pair := range hubspotsim.Demo().Pairs {
		forward, reverse := a.links(pair.From, pair.To), a.links(pair.To, pair.From)
		require.NotEmpty(t, forward)
		require.Equal(t, slices.Collect(a.Links(pair.From, pair.To)), forward)
		require.Len(t, reverse, len(forward))
		for i, l := range reverse {
			reverse[i].FromID, reverse[i].ToID = l.ToID, l.FromID
		}
		sortLinks(reverse)
		for i, l := range forward {
			require.Equal(t, [3]int64{l.FromID, l.ToID, int64(len(l.Types))}, [3]int64{reverse[i].FromID, reverse[i].ToID, int64(len(reverse[i].Types))})
			require.Subset(t, a.AssociationTypes(pair.From, pair.To), l.Types)
		}
	}
	primaries := map[int64]int{}
	for l := range a.Links("contacts", "companies") {
		require.NotEqual(t, people[7], l.FromID)
		require.NotEqual(t, [2]int64{people[6], companies[0]}, [2]int64{l.FromID, l.ToID})
		if slices.Contains(l.Types, hubspotsim.AssociationType{Category: "HUBSPOT_DEFINED", TypeID: 1, Label: "Primary"}) {
			primaries[l.FromID]++
			require.Equal(t, 1, primaries[l.FromID])
		}
	}
	require.Equal(t, 1, primaries[people[5]])
}

func TestLinksArePagedAndAbsenceIsAnError(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	lonely, err := a.Create("companies", nil)
	require.NoError(t, err)
	r := a.post(pairs+"companies/contacts/batch/read", body{"inputs": inputs(a.ids("companies")[0], lonely)})
	require.Equal(t, http.StatusMultiStatus, r.code)
	require.Len(t, r.Results[0].To, 500)
	require.NotEmpty(t, r.Results[0].Paging.Next.After)
	require.Equal(t, "crm.associations.NO_ASSOCIATIONS_FOUND", r.Errors[0].SubCategory)
	require.Equal(t, lonely, a.number(r.Errors[0].Context["fromObjectId"][0]))

	inline := a.get(objects + "companies?limit=1&associations=contacts,nope").Results[0].Associations["contacts"]
	require.Len(t, inline.Results, 100)
	require.NotEmpty(t, inline.Paging.Next.After)
	require.Contains(t, a.get(pairs+"contacts/companies/labels").text, `{"category":"HUBSPOT_DEFINED","typeId":279,"label":null}`)
}
