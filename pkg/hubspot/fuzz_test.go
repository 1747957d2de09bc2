package hubspot

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
)

// members is a JSON object as encoding/json reads it. A struct would match names in any case.
type members = map[string]json.RawMessage

// reference decodes with encoding/json. What is absent gives the zero value.
func reference[T any](t *testing.T, raw []byte) (value T) {
	if len(raw) > 0 {
		require.NoError(t, json.Unmarshal(raw, &value))
	}
	return value
}

func referenceText(t *testing.T, raw []byte) string {
	if len(raw) > 0 && raw[0] != '"' && raw[0] != 'n' {
		return string(raw)
	}
	return reference[string](t, raw)
}

func FuzzDecodeRecords(f *testing.F) {
	f.Add([]byte(untidyReply))
	f.Add([]byte(strings.ReplaceAll(untidyReply, "\xff", "")))
	f.Add([]byte(`{"total":"1","paging":{"next":{"after":5}},"results":[{"id":"7","properties":{"a":[1, {}]}}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		decoded, err := decodeRecords(body, testSelection)
		if err != nil {
			require.ErrorIs(t, err, ErrMalformed)
			require.Regexp(t, `^HubSpot's reply is malformed: [\w -]+; try again later`, err)
			return
		}
		require.True(t, json.Valid(body))
		for _, record := range decoded.records {
			for _, v := range record.Values {
				require.True(t, v.Text != "" && utf8.ValidString(v.Text))
			}
		}
		if !jsontext.Value(body).IsValid() {
			return // decoders may differ on repeated names and invalid UTF-8
		}
		results := reference[[]members](t, reference[members](t, body)["results"])
		require.Len(t, decoded.records, len(results))
		for i, record := range decoded.records {
			requireSameRecord(t, results[i], record)
		}
	})
}

func requireSameRecord(t *testing.T, want members, got Record) {
	id, _ := new(big.Int).SetString(referenceText(t, want["id"]), 10)
	require.Equal(t, id.String(), fmt.Sprint(got.ID))
	var values, history, gotHistory []Value
	for name := range testSelection.names {
		if text := referenceText(t, reference[members](t, want["properties"])[name]); text != "" {
			values = append(values, Value{name, text})
		}
		for _, revision := range reference[[]members](t, reference[members](t, want["propertiesWithHistory"])[name]) {
			if revision != nil {
				history = append(history, Value{name, referenceText(t, revision["value"])})
			}
		}
	}
	for i, revision := range got.History {
		gotHistory = append(gotHistory, Value{revision.Name, revision.Text})
		if i > 0 && got.History[i-1].Name == revision.Name {
			require.False(t, revision.At.After(got.History[i-1].At), "the newest revision comes first")
		}
	}
	require.ElementsMatch(t, values, got.Values)
	require.ElementsMatch(t, history, gotHistory)
}

// Any text survives being sent and being received.
func FuzzText(f *testing.F) {
	f.Add("a\"\\\n😀<\u2028")
	f.Add("\xff\xfe\x00\xed\xa0\x80")
	f.Fuzz(func(t *testing.T, value string) {
		quoted, err := json.Marshal(value)
		require.NoError(t, err)
		want := reference[string](t, quoted)
		require.Equal(t, want, string(textOf(quoted)))
		require.Equal(t, "x"+want, string(appendText([]byte("x"), quoted)))
		require.Equal(t, want, reference[string](t, appendQuoted(nil, value)))
	})
}

// An id and a time in milliseconds are the number that math/big reads.
func FuzzScalars(f *testing.F) {
	for _, text := range []string{"9007199254740993", "9223372036854775808", "-1", "1e3", "1767323045000.0", "2026-01-02T04:04:05.678+01:00", "2026-01-02"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, idErr := parseID(appendQuoted(nil, text))
		at, timeErr := parseTime(appendQuoted(nil, text))
		if n, ok := new(big.Int).SetString(text, 10); ok && n.IsInt64() {
			require.Equal(t, []int64{n.Int64(), n.Int64()}, []int64{id, at.UnixMilli()})
		} else if text != "" {
			require.ErrorIs(t, idErr, ErrMalformed)
		}
		if want, err := time.Parse(time.RFC3339, text); err == nil {
			require.Equal(t, want.UTC(), at)
		}
		if timeErr != nil {
			require.ErrorIs(t, timeErr, ErrMalformed)
		} else if at.Year() >= 0 && at.Year() <= 9999 {
			again, err := ParseTime([]byte(at.Format(timeLayout)))
			require.NoError(t, err)
			require.Equal(t, at.Truncate(time.Millisecond), again)
		}
	})
}

// A refusal is one bounded line with a cause and a fix. It quotes no free text, and asks for a bounded wait.
func FuzzRefusal(f *testing.F) {
	f.Add(uint16(400), `{"message":"@","category":"@","correlationId":"@","errors":[{"message":"@"}]}`, "")
	f.Add(uint16(403), `{"category":"MISSING_SCOPES","errors":[{"context":{"requiredScopes":["a.read","@"]}}]}`, "")
	f.Add(uint16(429), `{"policyName":"DAILY"}`, "1.5")
	f.Add(uint16(477), `<html>@`, "Fri, 31 Dec 9999 23:59:59 GMT")
	f.Add(uint16(503), `{"retry_after":1e300}`, "")
	causeAndFix := regexp.MustCompile(`^[ -~]+; [ -~]+$`)
	f.Fuzz(func(t *testing.T, status uint16, body, retryAfter string) {
		const value = "jo@example.com"
		c := New(Options{Credentials: StaticToken(testToken), Transport: &script{}})
		defer c.Close()
		r := reply{status: int(status), header: http.Header{"Retry-After": {retryAfter}}, body: []byte(strings.ReplaceAll(body, "@", value))}
		wait, err := c.refusal(r, "known.read")
		require.Regexp(t, causeAndFix, err)
		require.Less(t, len(err.Error()), 200+104*maxScopes)
		require.NotContains(t, fmt.Sprintf("%v %#[1]v", err), value)
		require.True(t, wait >= 0 && (wait <= longestWait || Permanent(err)), wait)
		if long, ok := errors.AsType[*WaitError](err); ok {
			require.WithinRange(t, long.Until, c.Now().Add(-time.Minute), c.Now().Add(7*24*time.Hour))
		}
	})
}
