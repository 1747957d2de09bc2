// Package notify tells a Teams, Slack or plain JSON webhook about a sync's health.
package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/hubweave/hubweave/pkg/config"
)

// Event is what happened to a sync.
type Event string

// The events that a webhook hears of.
const (
	Failed    Event = "failed"
	Overdue   Event = "overdue"
	Recovered Event = "recovered"
)

// Message is one notification.
type Message struct {
	Event Event
	// Name is the configuration's name, which tells accounts apart.
	Name string
	Sync string
	// Text gives the details. It is shown as plain text, and cut if it is long.
	Text string
	At   time.Time
}

const (
	tries = 3
	// maxRetryAfter caps, in seconds, the wait that a webhook may ask for.
	maxRetryAfter = 10
)

// Send posts m to the webhook, if there is one. It tries up to three times
// within 50 seconds, so a message may arrive twice. Its errors hold no part of
// the URL, which is a credential.
func Send(ctx context.Context, to config.Notify, m Message) error {
	return sender{timeout: 10 * time.Second, pause: time.Second}.send(ctx, to, m)
}

// sender holds the time allowed for each try and the pause between tries.
type sender struct {
	timeout, pause time.Duration
}

func (s sender) send(ctx context.Context, to config.Notify, m Message) error {
	if to.URL.Reveal() == "" {
		return nil
	}
	body, err := json.Marshal(payload(to.Format, m))
	if err != nil {
		return fmt.Errorf("encode the notification: %w", err)
	}
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, s.post(ctx, to.URL, body) },
		backoff.WithBackOff(backoff.NewConstantBackOff(s.pause)), backoff.WithMaxTries(tries))
	if err != nil {
		return fmt.Errorf("notify the webhook: %w", err)
	}
	return nil
}

func (s sender) post(ctx context.Context, url config.Secret, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url.Reveal(), bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(errors.New("the URL is not valid; check notify.url"))
	}
	request.Header.Set("Content-Type", "application/json")
	// Unlike a client, a transport follows no redirect.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s; check notify.url and the network", cause(err))
	}
	defer func() { _ = response.Body.Close() }()
	return refusal(response)
}

// refusal leaves out the reply's own words, which may repeat the URL.
func refusal(response *http.Response) error {
	code := response.StatusCode
	answer := fmt.Sprintf("it answered %d %s", code, http.StatusText(code))
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return backoff.Permanent(errors.New(answer + "; redirects are not followed, so set notify.url to the final address"))
	case code/100 == 4 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests:
		return backoff.Permanent(errors.New(answer + "; check notify.url and notify.format"))
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && seconds > 0 {
		return fmt.Errorf("%s: %w", answer, backoff.RetryAfter(min(seconds, maxRetryAfter)))
	}
	return errors.New(answer)
}

// cause describes a network error without its text, which names the host.
func cause(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host name was not found"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not trusted"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	}
	return "the connection failed"
}
