package starter

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/oauth"
	"github.com/hubweave/hubweave/pkg/plan"
)

const loginPatience = 15 * time.Minute

// openBrowser is a variable so that tests open none.
var openBrowser = func(url string) error {
	browser.Stdout = os.Stderr // stdout is for the result
	return browser.OpenURL(url)
}

func loginCommand() *cli.Command {
	return &cli.Command{
		Name:        "login",
		Usage:       "authorise the app of hubspot.oauth in a HubSpot account",
		Description: "It asks for the scopes that the syncs need, so run it again after adding a source.",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "no-browser", Usage: "approve on any machine, and paste the address that the browser ends at", DisableDefaultText: true},
		},
		Action: connected(func(c *cli.Context, connections *connect.Pool, _ string) error {
			receive := redirectFromBrowser
			if c.Bool("no-browser") {
				receive = redirectFromPaste
			}
			if err := logIn(c.Context, connections, receive); err != nil {
				return err
			}
			return showLogin(c, connections)
		}),
	}
}

func logIn(ctx context.Context, connections *connect.Pool, receive func(context.Context, *oauth.Login) (string, error)) error {
	app, store, err := connections.OAuth()
	if err != nil {
		return err
	}
	needed, optional := plan.Scopes(connections.Config().Syncs, connections.Config().Pushes)
	login, err := oauth.Begin(app, store, needed, optional)
	if err != nil {
		return err
	}
	note("The app in HubSpot must have these settings.\n  Redirect URL: %s\n  Scopes: %s", app.RedirectURL(), strings.Join(needed, " "))
	if len(optional) > 0 {
		note("  Optional scopes: %s", strings.Join(optional, " "))
	}

	waiting, cancel := context.WithTimeoutCause(ctx, loginPatience,
		fmt.Errorf("no answer came in %.0f minutes; check the app's redirect URL, and run `hubweave login` again", loginPatience.Minutes()))
	defer cancel()
	redirect, err := receive(waiting, login)
	if err != nil {
		return err
	}
	return login.Finish(ctx, redirect)
}

func redirectFromBrowser(ctx context.Context, login *oauth.Login) (string, error) {
	return login.Listen(ctx, func() {
		note("Approve the app in the browser, at\n  %s", login.URL)
		go func() { // some openers return only when the browser closes
			if err := openBrowser(login.URL); err != nil {
				note("No browser opened (%v). Open the address on this machine, or use --no-browser.", err)
			}
		}()
	})
}

func redirectFromPaste(ctx context.Context, login *oauth.Login) (string, error) {
	note("Open this address in any browser, and approve the app:\n  %s", login.URL)
	note("The page that follows will not load. Paste its address here:")
	pasted := make(chan string, 1)
	go func() {
		defer close(pasted)
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			if line := strings.TrimSpace(lines.Text()); line != "" {
				pasted <- line
				return
			}
		}
	}()
	select {
	case line, ok := <-pasted:
		if !ok {
			return "", errors.New("no address was pasted; run the command where it can read from the terminal")
		}
		return line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// showLogin uses the stored grant as a run would.
func showLogin(c *cli.Context, connections *connect.Pool) error {
	account, err := connections.HubSpot()
	if err != nil {
		return err
	}
	details, err := account.Account(c.Context)
	if err != nil {
		return fmt.Errorf("the login is stored, but its first call failed: %w", err)
	}
	if c.Bool("json") {
		return printJSON(struct {
			Account int64 `json:"account"`
		}{details.ID})
	}
	say("Logged in to the HubSpot account %d.", details.ID)
	return nil
}
