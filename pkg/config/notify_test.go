package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNotifyFormat(t *testing.T) {
	for _, c := range []struct{ url, format, want string }{
		{"https://Hooks.Slack.com/services/T/B/x", "", FormatSlack},
		{"https://a.b.environment.api.powerplatform.com:443/invoke?sp=%2Frun&sig=x", "", FormatTeams},
		{"https://prod-1.westeurope.logic.azure.com/x", "JSON", FormatJSON},
		{"https://nothooks.slack.com.example/", "", FormatJSON},
		{"http://127.0.0.1:9/x/", "teams", FormatTeams},
	} {
		got, err := load(t, "notify:\n  url: ${TEST_HOOK}\n  format: "+c.format, "TEST_HOOK="+c.url).Notify()
		require.NoError(t, err)
		require.Equal(t, Notify{NewSecret(c.url), c.want}, got)
	}
}

func TestNotifyAbsentOrUnavailable(t *testing.T) {
	got, err := load(t, head, "").Notify()
	require.NoError(t, err)
	require.Zero(t, got)

	_, err = load(t, "notify:\n  url: ${TEST_HOOK}", "").Notify()
	require.ErrorContains(t, err, "notify.url: TEST_HOOK is not set")
}

func TestBadWebhookIsNotEchoed(t *testing.T) {
	for url, want := range map[string]string{
		"http://h.example/hunter2":     "only for loopback",
		"h.example/hunter2":            "starts with https://",
		"https://u:hunter2@h.example/": "without a user",
	} {
		_, err := Load(write(t, t.TempDir(), FileName, "notify:\n  url: "+url))
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestWebhookSurvivesItsFileBeingRewritten(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "hook", "https://h.example/a\r\n")
	c, err := Load(write(t, dir, FileName, "notify: {url_file: hook}"))
	require.NoError(t, err)
	write(t, dir, "hook", "")
	got, err := NewSource(c).Current().Notify()
	require.NoError(t, err)
	require.Equal(t, "https://h.example/a", got.URL.Reveal())
}
