package hubspotsim

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"
)

// MarketingEmail is an email that is sent to many contacts.
type MarketingEmail struct {
	ID                     string          `json:"id"`
	Name                   string          `json:"name"`
	Subject                string          `json:"subject"`
	State                  string          `json:"state"`
	Type                   string          `json:"type"`
	Subcategory            string          `json:"subcategory,omitzero"`
	From                   EmailSender     `json:"from"`
	To                     EmailRecipients `json:"to,omitzero"`
	Content                EmailContent    `json:"content,omitzero"`
	Campaign               string          `json:"campaign,omitzero"`
	CampaignName           string          `json:"campaignName,omitzero"`
	PrimaryEmailCampaignID string          `json:"primaryEmailCampaignId,omitzero"`
	AllEmailCampaignIDs    []string        `json:"allEmailCampaignIds,omitempty"`
	IsPublished            bool            `json:"isPublished"` // includeStats drops the emails that are not
	IsTransactional        bool            `json:"isTransactional"`
	IsAB                   bool            `json:"isAb"`
	PublishDate            time.Time       `json:"publishDate,omitzero"`
	PublishedAt            time.Time       `json:"publishedAt,omitzero"`
	CreatedAt              time.Time       `json:"createdAt"`
	UpdatedAt              time.Time       `json:"updatedAt"`
	Archived               bool            `json:"archived"`
}

// EmailSender is whom a marketing email is from.
type EmailSender struct {
	FromName string `json:"fromName,omitzero"`
	ReplyTo  string `json:"replyTo,omitzero"`
}

// EmailRecipients is whom a marketing email goes to.
type EmailRecipients struct {
	Lists map[string][]string `json:"contactIlsLists"` // list ids under "include" and "exclude"
}

// EmailContent is the body of a marketing email.
type EmailContent struct {
	PlainTextVersion string `json:"plainTextVersion"`
	TemplatePath     string `json:"templatePath"`
}

// EmailEvent is something that happened to one copy of a marketing email. ID and Created together identify it.
type EmailEvent struct {
	ID              string            `json:"id"`
	Created         time.Time         `json:"-"`             // served in milliseconds
	Type            string            `json:"type,omitzero"` // an unbounce has none
	Recipient       string            `json:"recipient"`
	EmailCampaignID int64             `json:"emailCampaignId,omitzero"`
	AppID           int64             `json:"appId,omitzero"`
	URL             string            `json:"url,omitzero"`
	UserAgent       string            `json:"userAgent,omitzero"`
	Browser         map[string]string `json:"browser,omitempty"`
	Location        map[string]string `json:"location,omitempty"`
	Filtered        *bool             `json:"filteredEvent,omitzero"` // set for opens and clicks; true for a bot's
}

// emailEvents borrows the order of an event type, in which a serial past the generated ones is an index into added.
type emailEvents struct {
	order     eventType
	campaigns int
	added     []EmailEvent
}

const firstCampaignID = 400_000_001

var emailEventTypes = append(strings.Fields(
	"SENT PROCESSED DELIVERED OPEN CLICK DEFERRED DROPPED BOUNCE PRINT FORWARD STATUSCHANGE SPAMREPORT SUPPRESSED"), "")

func (e MarketingEmail) key() string { return e.ID }

func (s *Server) defineEmails() {
	l, spec := &s.lookups, s.options.Lookups
	l.emails = generate(spec.MarketingEmails, l.generatedEmail)
	l.emailEvents = emailEvents{
		order:     eventType{spec: EventSpec{Count: spec.EmailEvents}, seed: l.seed, object: s.mustType(contactsID)},
		campaigns: max(spec.MarketingEmails, 1),
	}
}

func (l *lookups) generatedEmail(i int) MarketingEmail {
	h := mix(l.seed + uint64(i))
	e := MarketingEmail{
		ID: idText(int64(180_000_000_001 + i)), Name: l.entryName("Email", i), Subject: l.entryName("News", i+1),
		State: "DRAFT", Type: "BATCH_EMAIL", Subcategory: "batch", IsAB: i%4 == 1, IsTransactional: i%7 == 3, Archived: i%5 == 4,
		From:    EmailSender{pick(firstNames, h), "news@example.com"},
		Content: EmailContent{strings.Join(awkwardTexts, "\n"), "@hubspot/email/dnd/plain_text.html"},
	}
	if e.CreatedAt, e.UpdatedAt = entryTimes(i); i%3 == 2 {
		return e
	}
	e.State, e.IsPublished, e.PublishDate, e.PublishedAt = "PUBLISHED", true, e.UpdatedAt.Add(-time.Hour), e.UpdatedAt
	e.To.Lists = map[string][]string{"include": {"1"}, "exclude": {}}
	e.Campaign, e.CampaignName = guid(h), string(anyWords(nil, nil, h))
	e.PrimaryEmailCampaignID = idText(int64(firstCampaignID + i))
	e.AllEmailCampaignIDs = []string{e.PrimaryEmailCampaignID}
	return e
}

// at gives one generated event in fifty the id of an earlier one.
func (e *emailEvents) at(p place) EmailEvent {
	if added := p.serial - e.order.spec.Count; added >= 0 {
		return e.added[added]
	}
	h, named := mix(e.order.seed+uint64(p.serial)), p.serial
	if named%50 == 49 {
		named -= 10
	}
	event := EmailEvent{
		ID: guid(e.order.seed + uint64(named)), Created: utc(p.at), Type: emailEventTypes[p.serial%len(emailEventTypes)],
		Recipient: fmt.Sprintf("%s%d@example.com", pick(words, h), h%100), AppID: 113,
		EmailCampaignID: firstCampaignID + int64(h%uint64(e.campaigns)),
	}
	if event.Type == "OPEN" || event.Type == "CLICK" {
		browser := eventValue("hs_browser", h)
		event.UserAgent, event.Filtered = "Mozilla/5.0 "+browser, new(h%4 == 0)
		event.Browser, event.Location = map[string]string{"name": browser, "type": "Browser"}, map[string]string{"city": pick(cities, h)}
	}
	if event.Type == "CLICK" {
		event.URL = eventValue("hs_url", h)
	}
	return event
}

// MarketingEmails returns the marketing emails, archived ones included.
func (s *Server) MarketingEmails() []MarketingEmail { return snapshot(s, &s.lookups.emails) }

// EditMarketingEmail moves an email's UpdatedAt and then runs edit, which must not call the server.
func (s *Server) EditMarketingEmail(id string, edit func(*MarketingEmail)) error {
	return changeEntry(s, &s.lookups.emails, "marketing email", id, func(e *MarketingEmail) {
		e.UpdatedAt = s.after(e.UpdatedAt)
		edit(e)
	})
}

// ArchiveMarketingEmail moves an email to the archived pass.
func (s *Server) ArchiveMarketingEmail(id string) error {
	return s.EditMarketingEmail(id, func(e *MarketingEmail) { e.Archived = true })
}

// EmailEvents yields the email events, oldest first.
func (s *Server) EmailEvents() iter.Seq[EmailEvent] {
	e := &s.lookups.emailEvents
	return stream(s, func() func() []EmailEvent {
		past := place{at: math.MinInt64}
		return func() (batch []EmailEvent) {
			for next := range e.order.walk(past, 1) {
				past = next.place
				if batch = append(batch, e.at(past)); len(batch) == streamBatch {
					break
				}
			}
			return batch
		}
	})
}

// AddEmailEvent adds an email event. One that was Created in the past is one that arrives late.
func (s *Server) AddEmailEvent(event EmailEvent) EmailEvent {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := &s.lookups.emailEvents
	s.stamp(&event.Created)
	p := place{event.Created.UnixMilli(), e.order.spec.Count + len(e.added)}
	event.ID = cmp.Or(event.ID, guid(e.order.seed+uint64(p.serial)))
	at, _ := slices.BinarySearchFunc(e.order.added, p, placedEvent.compare)
	e.order.added, e.added = slices.Insert(e.order.added, at, placedEvent{place: p}), append(e.added, event)
	return event
}
