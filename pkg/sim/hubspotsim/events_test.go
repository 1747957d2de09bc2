package hubspotsim_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

const visits = events + "?eventType=e_visited_page"

func TestEventsMatchTheGroundTruth(t *testing.T) {
	for _, newestFirst := range []bool{false, true} {
		a := demo(t, hubspotsim.Quirks{EventsNewestFirst: newestFirst})
		tied := slices.Collect(a.Events("e_visited_page"))[98].OccurredAt
		for _, at := range []time.Time{{}, tied} {
			_, err := a.AddEvent(hubspotsim.Event{Type: "e_visited_page", OccurredAt: at, Properties: map[string]string{"new": "é"}})
			require.NoError(t, err)
		}
		var got []hubspotsim.Event
		for _, r := range a.all(visits + "&limit=100") {
			e := hubspotsim.Event{
				ID: r.ID, Type: "e_visited_page", ObjectType: r.ObjectType, ObjectTypeID: "0-1", ObjectID: a.number(r.ObjectID),
				OccurredAt: r.OccurredAt, Properties: map[string]string{},
			}
			for name, value := range r.Properties {
				e.Properties[name] = *value
			}
			got = append(got, e)
		}
		if newestFirst {
			slices.Reverse(got)
		}
		require.Len(t, got, 452)
		require.Equal(t, slices.Collect(a.Events("e_visited_page")), got)
	}
}

func TestEventCursorsComeEncoded(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	r := a.get(visits + "&limit=500")
	require.Len(t, r.Results, 100)
	require.True(t, strings.HasSuffix(r.Paging.Next.After, "%3D%3D"))
	require.Equal(t, http.StatusBadRequest, a.get(visits+"&after="+url.QueryEscape(r.Paging.Next.After)).code)

	sorted := visits + "&sort=-occurredAt"
	after := a.get(sorted).Paging.Next.After
	require.Equal(t, after, a.get(sorted+"&after="+after).Paging.Next.After)
}

func TestEventTimeBounds(t *testing.T) {
	for quirks, want := range map[hubspotsim.Quirks][2]int{
		{}:                            {6, 9},
		{EventsAfterInclusive: true}:  {3, 9},
		{EventsBeforeInclusive: true}: {6, 12},
	} {
		a := demo(t, quirks)
		all := slices.Collect(a.Events("e_visited_page"))
		got := a.all(visits + "&limit=2&occurredAfter=" + all[3].OccurredAt.Format(time.RFC3339) + "&occurredBefore=" + all[9].OccurredAt.Format(time.RFC3339))
		require.Len(t, got, want[1]-want[0])
		require.Equal(t, all[want[0]].ID, got[0].ID)
	}
}

func TestOnlyCustomEventsHaveDefinitions(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	_, err := a.AddEvent(hubspotsim.Event{Type: "test_drive", Properties: map[string]string{"dealer": "x"}})
	require.NoError(t, err)
	text := a.get("/events/2026-09/event-definitions?includeProperties=true").text
	require.Contains(t, text, `"fullyQualifiedName":"pe4242424_test_drive"`)
	require.Contains(t, text, `"name":"dealer"`)
	require.Equal(t, http.StatusNotFound, a.get("/events/2026-09/event-definitions/e_visited_page").code)
}
