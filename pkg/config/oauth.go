package config

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
)

const defaultRedirectPort = 8976

// OAuth is the HubSpot app that `hubweave login` authorises.
type OAuth struct {
	ClientID     string
	ClientSecret Secret
	// RedirectPort is the loopback port that the browser returns to, 8976 by default.
	RedirectPort int
	// KeyFile holds the age identity that the grant is encrypted to. By default
	// it is in the user's configuration folder, so that a copy of the state lacks it.
	KeyFile string
}

// decodeCredentials returns either a token or an app.
func decodeCredentials(f fields) (Secret, *OAuth) {
	if !f["oauth"].isSet() {
		return f.secret("token", "a service key or private-app token"), nil
	}
	for _, key := range []string{"token", "token_file"} {
		if !f[key].isBlank() {
			f["oauth"].fail(key+" is set too", "keep only one of them")
		}
	}
	return Secret{}, decodeOAuth(f["oauth"])
}

func decodeOAuth(n node) *OAuth {
	f := n.fields("client_id", "client_secret", "client_secret_file", "redirect_port", "key_file")
	return &OAuth{
		ClientID:     f["client_id"].required("the client ID on the app's Auth tab in HubSpot").text(),
		ClientSecret: f.secret("client_secret", "the client secret on the app's Auth tab in HubSpot"),
		RedirectPort: parse(f["redirect_port"], defaultRedirectPort, parseRedirectPort),
		KeyFile:      decodeKeyFile(f["key_file"]),
	}
}

func decodeKeyFile(n node) string {
	if !n.isBlank() {
		return n.filePath("")
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		n.lack(n.newError("there is no default, as "+err.Error(), "set it to a path outside the state folder"))
	}
	return filepath.Join(dir, "hubweave", "oauth.key")
}

func parseRedirectPort(text string) (int, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("use a port from 1 to 65535")
	}
	return int(port), nil
}
