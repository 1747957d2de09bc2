package hubspot

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"
)

const (
	maxFaults   = 8 // tries that may end in a 5xx, a network fault or a malformed reply
	maxRenewals = 2 // new tokens tried after a 401
)

// request describes one call.
type request struct {
	what   string // for errors: "list contacts"
	scope  string // named when a 403 names none
	budget Budget
	path   path
	query  string
	body   []byte // JSON, sent by POST; nil for a GET
	// once marks a call that is repeated only while HubSpot is known not to have acted on it.
	once bool
	// decode reads a 2xx reply, once for each attempt, and must not keep the body.
	decode func(reply) error
}

// call is the one way to HubSpot: credentials, quota, rate limit and retries.
func (c *Client) call(ctx context.Context, req request) error {
	if err := c.retry(ctx, req); err != nil {
		return fmt.Errorf("%s: %w", req.what, err)
	}
	return nil
}

func (c *Client) retry(ctx context.Context, req request) error {
	var (
		faults, throttles, renewals int
		refused                     string
		deadline                    time.Time
	)
	for tries := 1; ; tries++ {
		token, err := c.token(ctx)
		if err != nil {
			return err
		}
		if token == refused {
			return ErrUnauthorized
		}
		if err := c.admit(ctx, req); err != nil {
			return err
		}
		wait, err := c.attempt(ctx, req, token, faults)
		if err == nil {
			return nil
		}
		if tries == 1 {
			deadline = time.Now().Add(c.options.RetryFor)
		}
		var long *WaitError
		switch {
		case req.once && !undone(err):
			return fmt.Errorf("%w: %v", ErrUnknownOutcome, err) //nolint:errorlint // the cause must not pass for a refusal
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, ErrUnauthorized) && renewals < maxRenewals:
			c.options.Credentials.Refused(token)
			refused, renewals = token, renewals+1
			continue
		case Permanent(err), errors.As(err, &long):
			return err
		case Status(err) == http.StatusTooManyRequests:
			if wait == 0 {
				wait = jitter(c.options.Backoff * time.Duration(min(8<<min(throttles, 4), 80)))
			}
			c.limiters[req.budget].pause(wait)
			throttles++
		case Status(err) == http.StatusLocked:
			wait = max(wait, 16*c.options.Backoff)
			fallthrough
		default:
			wait += jitter(c.options.Backoff << faults)
			faults++
		}
		// Nothing listens there, which whoever is waiting should hear within a second or so.
		nobody := faults >= maxFaults/2 && errors.Is(err, syscall.ECONNREFUSED)
		if faults == maxFaults || nobody || time.Now().After(deadline) {
			return fmt.Errorf("gave up after %d tries: %w", tries, err)
		}
		if err := await(ctx, c.closed, time.After(wait)); err != nil {
			return err
		}
	}
}

// undone reports whether a request that has failed is known to have had no effect.
func undone(err error) bool {
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return true
	}
	status := Status(err)
	return status/100 == 4 && status != http.StatusRequestTimeout || errors.As(err, new(*WaitError)) ||
		status == 0 && Permanent(err) && !errors.Is(err, ErrTooLarge)
}

// token returns a token that can be sent in a header.
func (c *Client) token(ctx context.Context) (string, error) {
	token, err := c.options.Credentials.Token(ctx)
	if err != nil {
		return "", fmt.Errorf("get the HubSpot token: %w", err)
	}
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("the token is empty, or holds a space, a line break or another stray character: %w", ErrUnauthorized)
	}
	return token, nil
}

// admit returns once the request may be sent.
func (c *Client) admit(ctx context.Context, req request) error {
	// The account's details give the time zone, and so the end of the wait.
	if req.path != pathAccount {
		if err := c.quota.check(c.Now()); err != nil {
			return err
		}
	}
	if spendPrepaid(ctx) {
		return nil
	}
	return await(ctx, c.closed, c.Ready(req.budget))
}

// attempt sends the request once. With an error it returns the wait that
// HubSpot asked for, if any.
func (c *Client) attempt(ctx context.Context, req request, token string, faults int) (wait time.Duration, err error) {
	meter := meterOf(ctx)
	meter.requests.Add(1)
	c.options.Meter.requests.Add(1)
	r, err := c.send(ctx, req, token, faults)
	if err != nil {
		return 0, err
	}
	c.quota.observe(r.header, c.Now())
	if r.status == http.StatusTooManyRequests {
		meter.throttled.Add(1)
		c.options.Meter.throttled.Add(1)
	} else {
		c.limiters[req.budget].answered(r.header)
	}
	err = c.inflated(r, func(r reply) (err error) {
		if r.ok() {
			return req.decode(r)
		}
		wait, err = c.refusal(r, req.scope)
		return err
	})
	return wait, err
}

func await[T any](ctx context.Context, closed <-chan struct{}, event <-chan T) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-closed:
		return ErrClosed
	}
}

// jitter moves d by up to a quarter, so that calls that failed together do not return together.
func jitter(d time.Duration) time.Duration { return d - d/4 + rand.N(d/2+1) }
