package config

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Serve says where the status page listens, and who may see it.
type Serve struct {
	// Listen is "host:port", or empty for a port on loopback.
	Listen string
	// Password is required unless the page is Local.
	Password Secret
	// TemporalUI is the URL of the namespace in a cluster's Web UI, or empty.
	TemporalUI string
}

// Serve returns the status page's settings, or the reason that its password is not available.
func (c *Config) Serve() (Serve, error) { return c.serve.get() }

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func decodeServe(n node) Serve {
	f := n.fields("listen", "password", "password_file", "temporal_ui")
	s := Serve{Listen: parse(f["listen"], "", parseListen), TemporalUI: parse(f["temporal_ui"], "", parseLink)}
	if !f["password"].isBlank() || !f["password_file"].isBlank() {
		s.Password = f.secret("password", "the status page's password")
	} else if s.Listen != "" && !IsLoopback(s.Listen) {
		n.lack(f["listen"].newError("other machines could reach the status page, and it has no password", "set serve.password, or listen on 127.0.0.1"))
	}
	return s
}

// parseListen takes a port alone for one on loopback.
func parseListen(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = "127.0.0.1:" + text
	}
	_, port, err := net.SplitHostPort(text)
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil {
		return "", errors.New("use a port, or a host and a port such as 127.0.0.1:8234")
	}
	return text, nil
}

var parseLink = matching(`^https?://[^\s@?#]+/namespaces/[^\s@?#/]+/?$`, "use the namespace's page in the Web UI, such as http://temporal.internal:8080/namespaces/default")
