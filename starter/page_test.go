package starter

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
	"github.com/hubweave/hubweave/pkg/sim/programs"
)

func (w *world) fetch(url string, change func(*http.Request)) (status int, body string) {
	request, err := http.NewRequestWithContext(w.Context(), http.MethodGet, url, nil)
	require.NoError(w, err)
	change(request)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(w, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(w, err)
	return reply.StatusCode, string(text)
}

func TestTheStatusPageControlsASync(t *testing.T) {
	t.Parallel()
	tab := programs.Chromium(t)
	w := newWorld(t, contactsAccount(150), "warehouse")
	w.contactSyncs("crm: frequency: daily, start: 2099-01-01T00:00")
	s := w.serve()
	clickThenSee := func(button, shown chromedp.CSS) {
		require.NoError(t, chromedp.Do(tab, chromedp.Click(button), chromedp.WaitVisible(shown)), shown)
	}
	read := func(expression string) string {
		text, err := chromedp.Run(tab, chromedp.Evaluate[string](expression))
		require.NoError(t, err)
		return text
	}
	require.NoError(t, chromedp.Do(tab, chromedp.Navigate(s.page)))
	clickThenSee("#job-crm", "h1 .scheduled")
	seen := make(chan struct{})
	w.hub.SetHook(func(r hubspotsim.Request) hubspotsim.Fault {
		if r.Family == hubspotsim.FamilyList {
			select {
			case <-seen:
			case <-t.Context().Done():
			}
		}
		return hubspotsim.NoFault
	})
	clickThenSee("#run-now", "#progress progress")
	close(seen)
	require.NoError(t, chromedp.Do(tab, chromedp.WaitVisible(chromedp.CSS("h1 .succeeded"))))
	query, link := read(`document.querySelector("#query").textContent`), read(`document.querySelector("#history a").href`)
	require.Len(t, w.query(query), 100)
	require.Contains(t, link, "/namespaces/default/workflows/hubweave-run-crm/"+w.finished("crm")[0].RunID)
	described := strings.TrimSuffix(strings.Replace(link, "/namespaces/", "/api/v1/namespaces/", 1), "/"+w.finished("crm")[0].RunID+"/history")
	status, _ := w.fetch(described, func(*http.Request) {})
	require.Equal(t, http.StatusOK, status)
	for _, url := range []string{s.page, described} {
		status, _ = w.fetch(url, func(r *http.Request) { r.Host = "rebound.example" })
		require.Equal(t, http.StatusForbidden, status, url)
	}

	clickThenSee("#pause", "h1 .paused")
	require.Equal(t, report.Paused, w.status(0, "crm").Status)
	clickThenSee("#resume", "h1 .succeeded")
	clickThenSee("#archive", "#confirm")
	clickThenSee("#confirm", "h1 .archived")
	require.Equal(t, report.Archived, w.status(0, "crm").Status)
	w.stop(s)
}

func TestTheStatusPageNeedsAPasswordBeyondLoopback(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(10), "local")
	const syncs = "syncs: {crm: {destination: local, objects: [contacts], start: 2099-01-01T00:00}}\n"
	w.configureAll(syncs + "serve: {listen: ':0'}")
	require.Contains(t, w.hubweave(exitUsage, "serve").stderr.String(), "set serve.password")

	w.configureAll(syncs + "serve: {listen: 0, password: marked-password}")
	s := w.serve()
	for _, path := range []string{"/", "/metrics"} {
		status, _ := w.fetch(s.page+path, func(*http.Request) {})
		require.Equal(t, http.StatusUnauthorized, status)
		status, body := w.fetch(s.page+path, func(r *http.Request) { r.SetBasicAuth("", "marked-password") })
		require.Equal(t, http.StatusOK, status)
		require.Contains(t, body, "crm")
	}
	w.stop(s)
	require.NotContains(t, s.stderr.String()+s.stdout.String(), "marked-password")
}
