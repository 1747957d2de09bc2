package web

import (
	"context"
	"errors"
	"flag"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/programs"
)

var screenshots = flag.String("screenshots", "", "the folder for a picture of every state")

type browser struct {
	*testing.T
	tab     context.Context
	site    string
	service *states
}

func newBrowser(t *testing.T) *browser {
	b := &browser{T: t, tab: programs.Chromium(t), service: newStates()}
	server := httptest.NewServer(Guard(New(b.service), true, func() string { return "" }))
	t.Cleanup(server.Close)
	b.site = server.URL
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.tab, actions...))
}

func (b *browser) open(path string) { b.do(chromedp.Navigate(b.site + path)) }

func (b *browser) eval(expression string) string {
	b.Helper()
	result, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b, err)
	return result
}

// await goes on through a navigation.
func (b *browser) await(condition string) {
	b.Helper()
	require.Eventually(b, func() bool {
		holds, _ := chromedp.Run(b.tab, chromedp.Evaluate[bool](`document.readyState == "complete" && `+condition))
		return holds
	}, time.Minute, 50*time.Millisecond, condition)
}

func (b *browser) tabTo(id string) {
	b.Helper()
	for presses := 0; b.eval("document.activeElement.id") != id; presses++ {
		require.Less(b, presses, 20, "the keyboard does not reach %s", id)
		b.do(chromedp.KeyEvent(kb.Tab))
	}
}

func (b *browser) press(id string) {
	b.Helper()
	b.tabTo(id)
	b.do(chromedp.KeyEvent(kb.Enter))
}

func TestEveryStateOnEveryScreen(t *testing.T) {
	b := newBrowser(t)
	shows := map[string]string{
		"/": "548,310 of 625,000", "/syncs/crm": "61,200 of 100,000", "/syncs/fine": "no longer selected", "/syncs/marketing": "add it to the service key",
		"/syncs/hostile": hostile, "/syncs/events": "all of its daily API calls", "/syncs/new": "not finished a run", "/syncs/tickets": "Resume",
		"/syncs/old": "--restore old", "/syncs/scores": "2 rejected", "/syncs/crm/archive": "The tables stay", "/syncs/nobody": "no such page",
	}
	backgrounds := map[string]bool{}
	for scheme, width := range map[string]int64{"light": 1100, "dark": 360} {
		b.do(chromedp.EmulateViewport(width, 500))
		_, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		require.NoError(t, err)
		for path, text := range shows {
			b.open(path)
			require.Contains(t, b.eval("document.body.innerText"), text, path)
			require.Equal(t, "true", b.eval("document.documentElement.scrollWidth <= innerWidth"), "%s is wider than %d", path, width)
			require.Equal(t, "0", b.eval(`document.querySelectorAll("main img, main script").length`), "text has become markup in %s", path)
			require.Equal(t, "true", b.eval(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))`))
			backgrounds[b.eval("getComputedStyle(document.body).backgroundColor")] = true
			if *screenshots != "" {
				picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(filepath.Join(*screenshots, scheme+strings.ReplaceAll(path, "/", "-")+".png"), picture, 0o600))
			}
		}
	}
	require.Len(t, backgrounds, 2)
}

func TestByKeyboard(t *testing.T) {
	b := newBrowser(t)
	b.open("/")
	b.press("job-fine")
	b.await(`location.pathname == "/syncs/fine"`)
	b.press("copy")
	b.await(`/Copied|Selected/.test(document.getElementById("copy").textContent)`)
	b.open("/syncs/fine")
	b.press("archive")
	b.await(`location.pathname.endsWith("/archive")`)
	b.press("cancel")
	b.await(`location.pathname == "/syncs/fine"`)
	require.Empty(t, b.service.sent())
	b.press("archive")
	b.await(`location.pathname.endsWith("/archive")`)
	b.press("confirm")
	b.await(`location.pathname == "/syncs/fine"`)
	b.open("/syncs/scores")
	b.press("run-now")
	b.await(`document.body.innerText.includes("This writes to HubSpot")`)
	require.Equal(t, []string{"archive fine"}, b.service.sent())
}

func TestThePageKeepsItselfFresh(t *testing.T) {
	b := newBrowser(t)
	b.open("/syncs/crm")
	b.tabTo("pause")
	b.service.change(func() {
		b.service.all[0].OpenRun, b.service.all[0].Schedule = "", "every 77,777 s" // which moves the buttons
	})
	b.await(`document.body.innerText.includes("77,777")`)
	require.Equal(t, "pause", b.eval("document.activeElement.id"))
	b.service.change(func() { b.service.down = errors.New("Temporal is down") })
	b.await(`document.body.innerText.includes("may be out of date")`)
}
