package hubspot

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func waitOf(t *testing.T, err error) time.Duration {
	t.Helper()
	var wait *WaitError
	require.ErrorAs(t, err, &wait)
	require.False(t, Permanent(err))
	return time.Until(wait.Until)
}

// synctest's clock starts at midnight UTC, which is 19:00 in US/Eastern.
func TestLongWaitsReturnAtOnce(t *testing.T) {
	for want, refusal := range map[time.Duration]http.HandlerFunc{
		5 * time.Hour:    answer(429, `{"policyName":"DAILY"}`),
		24 * time.Hour:   answer(477, "", "Retry-After", "86400"),
		15 * time.Minute: answer(477, ""),
		time.Hour:        answer(503, "", "Retry-After", "3600"),
	} {
		synctest.Test(t, func(t *testing.T) {
			c, s := inMemory(t, Options{}, answer(200, `{"portalId":1,"timeZone":"US/Eastern"}`), refusal)
			_, err := c.Account(t.Context())
			require.NoError(t, err)
			require.Equal(t, want, waitOf(t, list(t, c)))
			require.Len(t, s.requests(), 2)
		})
	}
}

func TestDailyShareHoldsCallsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		left := func(n string) http.HandlerFunc {
			return answer(200, oneRecord, "X-HubSpot-RateLimit-Daily", "1000", "X-HubSpot-RateLimit-Daily-Remaining", n)
		}
		c, s := inMemory(t, Options{}, left("201"), left("200"), left("999"))
		require.NoError(t, list(t, c))
		require.NoError(t, list(t, c), "the reply that shows it is still used")
		require.Equal(t, time.Hour, waitOf(t, list(t, c)), "the zone is unknown")
		c.SetTimeZone("US/Eastern")
		_, err := c.Search(t.Context(), describe("0-1"), Query{}, nil)
		require.Equal(t, 5*time.Hour, waitOf(t, err))
		require.Len(t, s.requests(), 2)
		time.Sleep(5 * time.Hour)
		require.NoError(t, list(t, c))
	})
}

func TestNextReset(t *testing.T) {
	for _, tc := range []struct{ zone, now, want string }{
		{"Europe/Berlin", "2027-03-28T00:30:00+01:00", "2027-03-29T00:00:00+02:00"},
		{"Europe/Berlin", "2027-01-02T00:00:01+01:00", "2027-01-02T00:05:00+01:00"},
		{"America/Santiago", "2024-09-07T23:30:00-04:00", "2024-09-08T01:00:00-03:00"},
	} {
		zone, err := time.LoadLocation(tc.zone)
		require.NoError(t, err)
		now, err := time.Parse(time.RFC3339, tc.now)
		require.NoError(t, err)
		require.Equal(t, tc.want, nextReset(now, zone).Format(time.RFC3339))
	}
}

func TestNowFollowsHubSpot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := time.Date(1999, 6, 1, 12, 0, 0, 0, time.UTC)
		dated := func(at time.Time) http.HandlerFunc { return answer(200, oneRecord, "Date", at.Format(http.TimeFormat)) }
		c, _ := inMemory(t, Options{}, dated(date), dated(date), dated(date.Add(-time.Hour)))
		require.True(t, c.Now().Equal(time.Now()))
		require.NoError(t, list(t, c))
		time.Sleep(time.Second)
		require.NoError(t, list(t, c))
		require.Equal(t, date.Add(time.Second), c.Now(), "a slow reply does not turn the clock back")
		require.NoError(t, list(t, c))
		require.Equal(t, date.Add(-time.Hour), c.Now())
	})
}
