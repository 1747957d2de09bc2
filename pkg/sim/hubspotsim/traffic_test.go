package hubspotsim_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func newRequest(path, payload string) *http.Request {
	method := http.MethodGet
	if payload != "" {
		method = http.MethodPost
	}
	r := httptest.NewRequest(method, path, strings.NewReader(payload))
	r.Header.Set("Authorization", "Bearer "+hubspotsim.DefaultToken)
	r.Header.Set("Content-Type", "application/json")
	return r
}

// serve needs no socket, so it can run on a simulated clock.
func serve(s *hubspotsim.Server, path, payload string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, newRequest(path, payload))
	return w
}

func TestTokensAndScopes(t *testing.T) {
	a := demo(t, hubspotsim.Quirks{})
	old := a.Token()
	a.SetToken("new")
	for _, authorization := range []string{"", "Bearer " + old, "bearer new", "Bearer  new"} {
		r, err := a.try(details, authorization, nil)
		require.NoError(t, err)
		require.Equal(t, http.StatusUnauthorized, r.code)
		require.Equal(t, "INVALID_AUTHENTICATION", r.Category)
	}
	for scope, path := range map[string]string{
		"crm.objects.deals.read":              pairs + "contacts/deals/labels",
		"crm.objects.contacts.read":           objects + "notes",
		"crm.objects.contacts.sensitive.read": contacts + "?properties=passport_number",
		"crm.objects.custom.read":             objects + "2-12345",
		"tickets":                             "/crm/properties/2026-09/tickets",
		"sales-email-read":                    objects + "emails",
		"business-intelligence":               visits,
	} {
		a.RevokeScope(scope)
		r := a.get(path)
		require.Equal(t, "MISSING_SCOPES", r.Category, scope)
		require.Contains(t, r.Errors[0].Context["requiredGranularScopes"], scope)
		a.GrantScope(scope)
		require.Equal(t, http.StatusOK, a.get(path).code)
	}
	require.NotContains(t, a.propertyNames("contacts"), "passport_number")
	require.Equal(t, []string{"passport_number"}, a.propertyNames("contacts?dataSensitivity=sensitive"))
}

func TestBurstLimitsRollSeparately(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := hubspotsim.New(hubspotsim.Options{Limits: hubspotsim.Limits{General: 2, Associations: 1, Search: 5, OtherSearches: 4}})
		require.Equal(t, "1", serve(s, details, "").Header().Get("X-HubSpot-RateLimit-Remaining"))
		time.Sleep(6 * time.Second)
		for _, c := range [][3]string{
			{details, "", "TEN_SECONDLY_ROLLING"},
			{pairs + "0-1/0-2/labels", "", "TEN_SECONDLY_ROLLING"},
			{contacts + "/search", "{}", `"SECONDLY"`},
		} {
			require.Equal(t, http.StatusOK, serve(s, c[0], c[1]).Code)
			refused := serve(s, c[0], c[1])
			require.Equal(t, http.StatusTooManyRequests, refused.Code)
			require.Contains(t, refused.Body.String(), c[2])
			require.Equal(t, c[1] == "", refused.Header().Get("X-HubSpot-RateLimit-Max") != "")
		}
		time.Sleep(4 * time.Second)
		require.Equal(t, http.StatusOK, serve(s, contacts+"/search", "{}").Code)
		require.Equal(t, http.StatusOK, serve(s, details, "").Code)
		require.Equal(t, http.StatusTooManyRequests, serve(s, details, "").Code)
		stats := s.Stats()
		require.Equal(t, 4, stats.RateLimited)
		require.Equal(t, map[int]int{200: 6, 429: 4}, stats.ByStatus)
		require.Equal(t, 3, stats.ByFamily[hubspotsim.FamilySearch])
	})
}

func TestDailyQuotaResetsAtLocalMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which starts at midnight UTC, 19:00 in the account's zone
		s := hubspotsim.New(hubspotsim.Options{Limits: hubspotsim.Limits{Daily: 10}})
		s.SetDailyUsage(9)
		usage := serve(s, "/account-info/2026-09/api-usage/daily/private-apps", "").Body.String()
		require.Contains(t, usage, `"currentUsage":10`)
		require.Contains(t, usage, `"resetsAt":"2000-01-01T05:00:00Z"`)
		s.SetClockOffset(5*time.Hour - time.Second)
		require.Contains(t, serve(s, contacts+"/search", "{}").Body.String(), `"policyName":"DAILY"`)
		s.SetClockOffset(5 * time.Hour)
		header := serve(s, details, "").Header()
		require.Equal(t, "9", header.Get("X-HubSpot-RateLimit-Daily-Remaining"))
		require.Equal(t, "Sat, 01 Jan 2000 05:00:00 GMT", header.Get("Date"))
	})
}

func TestLatencyGrowsWithTheReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := hubspotsim.New(hubspotsim.Reference())
		for request, millis := range map[[2]string]time.Duration{
			{contacts + "?limit=100", ""}:                                                                      500,
			{contacts + "?limit=10&propertiesWithHistory=email", ""}:                                           340,
			{pairs + "0-1/0-2/batch/read", `{"inputs":[{"id":"1"}` + strings.Repeat(`,{"id":"1"}`, 99) + `]}`}: 320,
		} {
			began := time.Now()
			serve(s, request[0], request[1])
			require.Equal(t, millis*time.Millisecond, time.Since(began))
		}
	})
}

func TestEachFaultLooksAsItShould(t *testing.T) {
	o := onlyContacts(10)
	o.Faults.Stall = time.Millisecond
	a := start(t, o)
	fail := func(fault hubspotsim.Fault) (reply, error) {
		a.SetHook(func(hubspotsim.Request) hubspotsim.Fault { return fault })
		return a.try(contacts+"/search", "Bearer "+a.Token(), body{})
	}
	for fault, want := range map[hubspotsim.Fault]struct {
		code             int
		text, retryAfter string
	}{
		hubspotsim.Fault500:                   {500, `"status":"error"`, ""},
		hubspotsim.Fault502:                   {502, "<html>", ""},
		hubspotsim.Fault423:                   {423, "locked", ""},
		hubspotsim.Fault429Policy:             {429, `"policyName":"SECONDLY"`, ""},
		hubspotsim.Fault429CategoryRetryAfter: {429, `"category":"RATE_LIMITS"`, "1"},
		hubspotsim.FaultDaily:                 {429, `"policyName":"DAILY"`, ""},
		hubspotsim.Fault477:                   {477, "Migration", "1"},
	} {
		r, err := fail(fault)
		require.NoError(t, err)
		require.Equal(t, want.code, r.code)
		require.Contains(t, r.text, want.text)
		require.Equal(t, want.retryAfter, r.header.Get("Retry-After"))
	}
	for _, fault := range []hubspotsim.Fault{hubspotsim.FaultCutBody, hubspotsim.FaultStall} {
		r, err := fail(fault)
		require.Equal(t, http.StatusOK, r.code)
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	}
	r, err := fail(hubspotsim.FaultReset)
	require.Error(t, err)
	require.Zero(t, r.code)
}

func TestFaultRateIsSeeded(t *testing.T) {
	codes := func(seed uint64) (codes []int) {
		s := hubspotsim.New(hubspotsim.Options{Seed: seed, Faults: hubspotsim.Faults{Rate: 0.2, Kinds: []hubspotsim.Fault{hubspotsim.Fault503}}})
		for range 500 {
			codes = append(codes, serve(s, details, "").Code)
		}
		require.InDelta(t, 100, s.Stats().Faults[hubspotsim.Fault503], 30)
		return codes
	}
	first := codes(1)
	require.Equal(t, first, codes(1))
	require.NotEqual(t, first, codes(2))
}

func TestHooksChangeTheAccountDuringReads(t *testing.T) {
	s := hubspotsim.New(onlyContacts(0))
	s.SetHook(func(r hubspotsim.Request) hubspotsim.Fault {
		if _, err := s.Create(r.Type, nil); err != nil || r.Family != hubspotsim.FamilySearch {
			return hubspotsim.Fault400
		}
		return hubspotsim.NoFault
	})
	var readers sync.WaitGroup
	for range 20 {
		readers.Go(func() { serve(s, objects+"0-1/search", "{}") })
	}
	readers.Wait()
	require.Equal(t, map[int]int{200: 20}, s.Stats().ByStatus)
	require.Contains(t, serve(s, contacts+"/search", "{}").Body.String(), `"total":21`)
}
