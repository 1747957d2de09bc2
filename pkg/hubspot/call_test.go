package hubspot

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFaultsAreRetried(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"500":             answer(500, `{"status":"error"}`),
		"edge page":       answer(524, "<html>"),
		"locked":          answer(423, ""),
		"empty":           answer(200, ""),
		"html":            answer(200, "<html>"),
		"cut JSON":        answer(200, `{"results":[{"id":"1"},`),
		"no results":      answer(200, `{}`),
		"null results":    answer(200, `{"results":null}`),
		"only errors":     answer(200, `{"errors":[{"category":"OBJECT_NOT_FOUND"}]}`),
		"no cursor":       answer(200, `{"results":[],"paging":{"next":{}}}`),
		"pending":         answer(200, `{"status":"PENDING","results":[]}`),
		"failed in batch": answer(207, `{"results":[],"errors":[{"category":"INTERNAL_ERROR"}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			c, s := overHTTP(t, fault, answer(200, oneRecord))
			page, err := c.List(t.Context(), "0-1", "", 0, nil)
			require.NoError(t, err)
			require.Equal(t, []Record{{ID: 7}}, page.Records)
			require.Len(t, s.requests(), 2)
		})
	}
}

func TestFaultsEndAfterEightTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := inMemory(t, Options{}, answer(503, "", "X-HubSpot-Correlation-Id", "abc-1"))
		start := time.Now()
		err := list(t, c)
		var status *StatusError
		require.ErrorAs(t, err, &status)
		require.EqualExportedValues(t, &StatusError{Status: 503, CorrelationID: "abc-1"}, status)
		require.False(t, Permanent(err))
		require.Len(t, s.requests(), 8)
		require.InDelta(t, 16, time.Since(start).Seconds(), 4.2)
	})
}

func TestThrottlingIsRetriedForMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, s := inMemory(t, Options{}, answer(429, ""))
		start, meter := time.Now(), new(Meter)
		_, err := c.List(WithMeter(t.Context(), meter), "0-1", "", 0, nil)
		require.True(t, Status(err) == 429)
		require.False(t, Permanent(err))
		require.InDelta(t, 307, time.Since(start).Seconds(), 7)
		require.EqualValues(t, len(s.requests()), meter.Requests())
		require.Equal(t, meter.Requests(), meter.Throttled())
	})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	for _, refusal := range []http.HandlerFunc{
		answer(503, "", "Retry-After", "20"),
		answer(429, "", "Retry-After", "Sat, 01 Jan 2000 00:00:20 GMT"), // synctest starts in 2000
		answer(429, `{"retry_after":20}`),
	} {
		synctest.Test(t, func(t *testing.T) {
			c, s := inMemory(t, Options{}, refusal, answer(200, oneRecord))
			require.NoError(t, list(t, c))
			require.GreaterOrEqual(t, s.gap(1), 20*time.Second)
			require.Less(t, s.gap(1), 21*time.Second)
		})
	}
}

func TestCancellingEndsTheRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := inMemory(t, Options{}, answer(429, ""))
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_, err := c.List(ctx, "0-1", "", 0, nil)
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestPermanentErrorsNameTheCause(t *testing.T) {
	for _, tc := range []struct {
		status     int
		body, says string
		is         error
	}{
		{401, `{"message":"secret"}`, "hubspot.token", ErrUnauthorized},
		{400, `{"message":"Unable to infer object type from: secret"}`, "list contacts", ErrUnknownType},
		{400, `{"message":"Invalid object or event type id: 2-9"}`, "check its name", ErrUnknownType},
		{414, "<html>", "fewer properties", ErrURLTooLong},
		{431, "", "fewer properties", ErrURLTooLong},
		{403, `{"category":"MISSING_SCOPES","errors":[{"context":{"requiredGranularScopes":["a.read","crm.objects.emails.read"]}}]}`,
			"lacks the scope a.read or sales-email-read", nil},
		{403, `{"message":"This token (secret) does not have proper permissions!"}`, "lacks the scope crm.objects.contacts.read", nil},
		{403, `{"category":"USER_DOES_NOT_HAVE_PERMISSIONS"}`, "make a new token", nil},
		{400, `{"category":"VALIDATION_ERROR","message":"secret","correlationId":"c-1"}`, "VALIDATION_ERROR (correlation id c-1)", nil},
		{404, "secret", "404 Not Found", nil},
		{207, `{"results":[],"errors":[{"category":"MISSING_SCOPES"}]}`, "lacks the scope", nil},
	} {
		t.Run(fmt.Sprint(tc.status), func(t *testing.T) {
			c, s := overHTTP(t, answer(tc.status, tc.body))
			err := list(t, c)
			require.ErrorContains(t, err, tc.says)
			require.NotContains(t, err.Error(), "secret")
			require.True(t, Permanent(err))
			require.Len(t, s.requests(), 1)
			if tc.is != nil {
				require.ErrorIs(t, err, tc.is)
			}
		})
	}
}

// rotating has a new token after each refusal.
type rotating struct{ refused []string }

func (r *rotating) Token(context.Context) (string, error) {
	return fmt.Sprint("t", len(r.refused)), nil
}
func (r *rotating) Refused(token string) { r.refused = append(r.refused, token) }

func TestRefusedTokenIsRenewed(t *testing.T) {
	credentials := new(rotating)
	c, s := inMemory(t, Options{Credentials: credentials}, answer(401, ""), answer(200, oneRecord), answer(401, ""))
	require.NoError(t, list(t, c))
	require.Equal(t, []string{"t0"}, credentials.refused)
	require.Equal(t, "Bearer t1", s.requests()[1].Header.Get("Authorization"))

	require.ErrorIs(t, list(t, c), ErrUnauthorized)
	require.Len(t, s.requests(), 5, "renewal does not go on for ever")
}

func TestUnsendableTokenFailsAtOnce(t *testing.T) {
	for _, token := range []string{"", "secret\n", "Bearer secret", "“secret”"} {
		c, s := inMemory(t, Options{Credentials: StaticToken(token)})
		err := list(t, c)
		require.ErrorIs(t, err, ErrUnauthorized)
		require.NotContains(t, fmt.Sprintf("%v %#v", err, c.options), "secret")
		require.Empty(t, s.requests())
	}
}
