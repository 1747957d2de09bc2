package config

import (
	"errors"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/robfig/cron/v3"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// planted is the part of token that no message may show.
const planted = "hunter2"

// requireExplained checks an error that came of input.
func requireExplained(t *testing.T, err error, input string) {
	t.Helper()
	var fault *Error
	require.ErrorAs(t, err, &fault)
	require.NotEmpty(t, fault.Cause)
	require.NotEmpty(t, fault.Fix)
	if !strings.Contains(strings.ToLower(input), planted) {
		require.NotContains(t, strings.ToLower(err.Error()), planted)
	}
}

// staysInFolder reports whether decoding n opens only files below the
// configuration's folder. Any zone but UTC is looked up in the system's files.
func staysInFolder(n *yaml.Node) bool {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		key, value := strings.ToLower(strings.TrimSpace(n.Content[i].Value)), n.Content[i+1]
		if value.Alias != nil {
			value = value.Alias
		}
		local := filepath.IsLocal(strings.TrimSpace(value.Value)) && !strings.ContainsAny(value.Value, "$~")
		if strings.HasSuffix(key, "_file") && !local || key == "time_zone" && value.Value != "UTC" {
			return false
		}
	}
	return !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !staysInFolder(child) })
}

func TestFuzzingStaysInItsFolder(t *testing.T) {
	for text, want := range map[string]bool{
		"hubspot: {token_file: token}":         true,
		"hubspot: {token_file: ' /token'}":     false,
		"hubspot: {' TOKEN_FILE': a/../../b}":  false,
		"hubspot: {token_file: ~/token}":       false,
		"hubspot: {token_file: '${HOME}/a'}":   false,
		"{a: &a /b, notify: [{url_file: *a}]}": false,
		"syncs: {a: {time_zone: Asia/Tokyo}}":  false,
	} {
		root, err := parseYAML(text)
		require.Nil(t, err)
		require.Equal(t, want, staysInFolder(root), text)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(strings.ReplaceAll(everyKey, "time_zone:", "time_zone: UTC #"))
	f.Add("hubspot: {token_file: token}\nnotify: {url: '${TEST_TOKEN}'}")
	f.Add("destinations: {d: {duckdb: {path: a}}}\nspool: {azure: {url: 'https://a.test/b', sign_in_as: '${TEST_TOKEN}'}}")
	f.Add("destinations: {d: {duckdb: {path: a}}}\npushes: {p: {from: {destination: '${TEST_TOKEN}', query: q}, object: deals, fields: {a: B}}}")
	for _, text := range faults {
		if len(text) < 1000 {
			f.Add(strings.ReplaceAll(text, token, "${TEST_TOKEN}"))
		}
	}
	dir := f.TempDir()
	write(f, dir, ".env", "TEST_TOKEN="+token)
	write(f, dir, "token", token)
	f.Fuzz(func(t *testing.T, text string) {
		if root, err := parseYAML(text); err == nil && !staysInFolder(root) {
			t.Skip()
		}
		c, err := decode(text, FileName, dir)
		if err != nil {
			requireExplained(t, err, text)
			return
		}
		_, hubspotErr := c.HubSpot()
		_, notifyErr := c.Notify()
		if err := errors.Join(hubspotErr, notifyErr); err != nil {
			requireExplained(t, err, text)
		}
		for _, s := range c.Syncs {
			require.Contains(t, c.DestinationNames(), s.Destination)
			require.Regexp(t, `^\w{1,128}$`, s.Schema)
			require.NotZero(t, len(s.Objects)+len(s.Associations)+len(s.Events)+len(s.Lookups))
		}
	})
}

// A secret that is written into a .env file comes back, and changes no other variable.
func FuzzDotenv(f *testing.F) {
	f.Add("# note\r\nexport KEY='old' # why\r\nB=\"a\\n$b\"", `it's $5 "a" \n`)
	f.Add("A='1' KEY=2\nB: 3", `a#b\`)
	f.Add("A=\"open", "")
	f.Add("", `"\`)
	unwritable := regexp.MustCompile(`^(".*\\|'.*["\\]|".*'.*")$`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text, value string) {
		before, err := ReadDotenv(write(t, dir, ".env", text+"\nLAST="+token))
		if err != nil {
			requireExplained(t, err, text)
			return
		}
		secret := NewSecret(value)
		if secret.Reveal() == "" || !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl) {
			return // the configuration takes no such secret
		}
		if unwritable.MatchString(secret.Reveal()) {
			return // no quoting gets it past godotenv, so init refuses it
		}
		after, err := ReadDotenv(write(t, dir, ".env", before.With(map[string]Secret{"KEY": secret})))
		require.NoError(t, err)
		require.Equal(t, secret.Reveal(), after.Secret("KEY").Reveal())
		want := maps.Clone(before.values)
		want["KEY"] = after.values["KEY"]
		require.Equal(t, want, after.values)
	})
}

// The runs that the cron library finds are within the fields and the gaps.
func FuzzCron(f *testing.F) {
	for _, text := range []string{"0 2 * * *", "*/7 9-17 * jan,jul mon-fri", "5 4 13 * 5", "0 0 29 2 ?", "0 0 30 2 *", "60 * * * *", ", , , , ,"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseFrequency(text)
		if err != nil {
			require.Regexp(t, "^use ", err)
			return
		}
		shortest, longest := s.Gaps()
		require.True(t, s.Frequency == Once || 0 < shortest && shortest <= longest && longest <= s.staleAfter())
		if s.Frequency != Cron {
			return
		}
		parsed, err := cron.ParseStandard("TZ=UTC " + s.Cron)
		require.NoError(t, err)
		const star = 1 << 63
		fields, spec := s.CronFields(), parsed.(*cron.SpecSchedule)
		if fields.EitherDay != ((spec.Dom|spec.Dow)&star == 0) {
			return // the library departs from cron on "*/2" and "1,*"
		}
		run := spec.Next(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
		for i := 0; i < 5 && !run.IsZero(); i++ {
			require.True(t, fields.runsOn(run.Day(), int(run.Weekday())) && slices.Contains(fields.Months, int(run.Month())), run)
			require.True(t, slices.Contains(fields.Hours, run.Hour()) && slices.Contains(fields.Minutes, run.Minute()), run)
			next := spec.Next(run) // zero if it is over five years away
			require.True(t, next.IsZero() || shortest <= next.Sub(run) && next.Sub(run) <= longest, next)
			run = next
		}
	})
}

func FuzzDuration(f *testing.F) {
	for _, text := range []string{"90s", "1.5h", "2W 3d 4h", "0d", "-5m", "9999w99999d", "2562047h"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseDuration(text)
		if want, refused := time.ParseDuration(text); refused == nil && want > 0 && unicode.IsDigit(rune(text[0])) {
			require.Equal(t, want, got)
		}
		if err != nil {
			return
		}
		require.Positive(t, got)
		again, err := parseDuration(formatDuration(got))
		require.NoError(t, err)
		require.Equal(t, got, again)
	})
}

// A start is shown in a form that reads as the same instant, whatever the clocks do then.
func FuzzStart(f *testing.F) {
	for _, text := range []string{"2027-01-05", "2027-01-05 02:00:30.5", "2027-03-28T02:30", "2027-10-31t02:30+02:00", "2027-10-31T01:30:00Z", "2100-01-01"} {
		f.Add(text)
	}
	berlin, err := parseZone("Europe/Berlin")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := startIn(berlin)(text)
		if want, refused := time.Parse(time.RFC3339, text); refused == nil && want.Year() > 1970 && want.Year() < 2099 {
			require.Equal(t, want.Unix(), got.Unix())
		}
		if err != nil {
			return
		}
		again, err := startIn(berlin)(formatStart(got))
		require.NoError(t, err)
		require.True(t, got.Equal(again), "%v became %v", got, again)
	})
}

func FuzzParseServer(f *testing.F) {
	for _, text := range []string{"a.test", " TCP:a.test, 1433", "[::1]:0", `Password="x;Server=b";Data Source=a.test`, "jdbc:sqlserver://a.test;portNumber=7", "Pwd={a}};b};Server={a.test}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		server, err := ParseServer(text + ";Password=" + token)
		if err != nil {
			require.NotContains(t, err.Error(), planted)
			return
		}
		require.True(t, !strings.Contains(server, planted) || strings.Contains(strings.ToLower(text), planted), server)
		if _, port, err := net.SplitHostPort(server); err == nil {
			n, err := strconv.ParseUint(port, 10, 16)
			require.True(t, err == nil && n > 0, port)
		}
		again, err := ParseServer(server)
		require.NoError(t, err)
		require.Equal(t, server, again)
	})
}

// A container's URL is safe to send a key to, and has nothing after the container's name.
func FuzzContainer(f *testing.F) {
	for _, text := range []string{"https://Acme.dfs.core.test/c/a/b/", "abfss://c@acme.dfs.core.test/a", "http://127.0.0.1:1/acme/c", "http://a.test/c", "https://a.test/c?sig=x", "https://a.test/c%3Fsig=x"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		azure, err := parseContainer(text)
		if err != nil {
			require.Regexp(t, "^(use|add) ", err)
			return
		}
		require.NotEmpty(t, azure.Account)
		_, err = parseURL(azure.Container)
		require.NoError(t, err)
		again, err := parseContainer(azure.Container + "/" + url.PathEscape(azure.Folder))
		require.NoError(t, err)
		require.Equal(t, azure, again)
	})
}
