package notify

import (
	"fmt"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
)

// maxText is the most characters that a Slack section takes.
const maxText = 3000

// object is a JSON object in a chat service's own schema.
type object = map[string]any

func payload(format string, m Message) object {
	switch format {
	case config.FormatTeams:
		return teams(m)
	case config.FormatSlack:
		return slack(m)
	}
	return object{
		"version": 1, "event": m.Event, "name": m.Name, "sync": m.Sync,
		"text": cut(m.Text), "at": m.At.UTC().Format(time.RFC3339),
	}
}

func (m Message) headline() string {
	verb := string(m.Event)
	if m.Event == Overdue {
		verb = "is overdue"
	}
	return fmt.Sprintf("%s: sync %s %s", m.Name, m.Sync, verb)
}

// paragraphs returns the headline, the text if there is any, and the time.
func (m Message) paragraphs() []string {
	paragraphs := []string{m.headline()}
	if text := strings.TrimSpace(m.Text); text != "" {
		paragraphs = append(paragraphs, text)
	}
	return append(paragraphs, m.At.UTC().Format("2006-01-02 15:04 MST"))
}

// A card expands these two functions even in plain text.
var teamsEscaper = strings.NewReplacer("{{DATE", "{ {DATE", "{{TIME", "{ {TIME")

// teams builds an Adaptive Card of text runs, since a TextBlock would read Markdown.
func teams(m Message) object {
	var body []object
	for i, text := range m.paragraphs() {
		run := object{"type": "TextRun", "text": cut(teamsEscaper.Replace(text))}
		if i == 0 {
			run["weight"], run["color"] = "Bolder", "Attention"
			if m.Event == Recovered {
				run["color"] = "Good"
			}
		}
		body = append(body, object{"type": "RichTextBlock", "inlines": []object{run}})
	}
	return object{"type": "message", "attachments": []object{{
		"contentType": "application/vnd.microsoft.card.adaptive",
		"content": object{
			"$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
			"type":    "AdaptiveCard", "version": "1.2", "body": body,
		},
	}}}
}

// Slack's links and mentions are written between angle brackets.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slack(m Message) object {
	var blocks []object
	for _, text := range m.paragraphs() {
		plain := object{"type": "plain_text", "text": cut(slackEscaper.Replace(text)), "emoji": false}
		blocks = append(blocks, object{"type": "section", "text": plain})
	}
	// Beside blocks, text shows only in alerts.
	return object{
		"blocks": blocks, "text": slackEscaper.Replace(m.headline()),
		"mrkdwn": false, "unfurl_links": false, "unfurl_media": false,
	}
}

func cut(text string) string {
	if runes := []rune(text); len(runes) > maxText {
		return string(runes[:maxText-1]) + "…"
	}
	return text
}
