package config

import (
	"cmp"
	"strings"
)

// The formats of a webhook's messages.
const (
	FormatTeams = "teams"
	FormatSlack = "slack"
	FormatJSON  = "json"
)

// Notify is the webhook that hears when a sync fails, is overdue or recovers.
type Notify struct {
	// URL is the zero Secret when there is no webhook.
	URL Secret
	// Format is FormatTeams, FormatSlack or FormatJSON.
	Format string
}

// Notify returns the webhook, or the reason that its URL is not available.
func (c *Config) Notify() (Notify, error) { return c.notify.get() }

func decodeNotify(n node) Notify {
	f := n.fields("url", "url_file", "format")
	format := parse(f["format"], "", among(FormatTeams, FormatSlack, FormatJSON))
	if f["url"].isBlank() && f["url_file"].isBlank() && format == "" {
		return Notify{}
	}
	secret := f.secret("url", "the webhook's URL")
	if n.unavailable != nil {
		return Notify{}
	}
	source := f["url"]
	if source.isBlank() {
		source = f["url_file"]
	}
	u, err := parseSafeURL(secret.Reveal())
	switch {
	case err != nil:
		source.fail("the URL is not valid", err.Error())
	case u.User != nil || strings.Contains(secret.Reveal(), " "):
		source.fail("the URL is not valid", "use a URL without a user, password or space")
	default:
		return Notify{URL: secret, Format: cmp.Or(format, formatOf(u.Hostname()))}
	}
	return Notify{}
}

var formatByDomain = map[string]string{
	"hooks.slack.com":       FormatSlack,
	"hooks.slack-gov.com":   FormatSlack,
	"api.powerplatform.com": FormatTeams,
	"logic.azure.com":       FormatTeams,
	"logic.azure.us":        FormatTeams,
	"webhook.office.com":    FormatTeams,
}

func formatOf(host string) string {
	for domain, format := range formatByDomain {
		if strings.HasSuffix("."+strings.ToLower(host), "."+domain) {
			return format
		}
	}
	return FormatJSON
}
