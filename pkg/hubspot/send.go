package hubspot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/klauspost/compress/gzip"
)

// MaxReplyBytes is the most that HubSpot may send in one reply. Passing it gives ErrTooLarge.
const MaxReplyBytes = 256 << 20

const (
	maxErrorBytes   = 1 << 20
	largeReplyBytes = 30 << 20 // an inflater keeps a buffer of up to about this size
	idleConns       = 128
)

var errStalled = errors.New("HubSpot's reply stalled")

// reply is a whole answer.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (r reply) ok() bool { return r.status/100 == 2 }

// newTransport returns a bare transport. Without an http.Client around it no
// redirect is followed, so the token goes to no other host.
func newTransport(stall time.Duration) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		MaxIdleConnsPerHost: idleConns,
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: stall,
		DisableCompression:  true,
		// Pings find a dead connection, which every retry would otherwise share.
		HTTP2: &http.HTTP2Config{SendPingTimeout: stall / 2},
	}
}

// send makes one exchange under the stall watchdog. The body is as it came, perhaps compressed.
func (c *Client) send(ctx context.Context, req request, token string, faults int) (reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// A heavy call may be slow rather than lost, and HubSpot allows it 100 s.
	stall := c.options.StallTimeout
	watchdog := time.AfterFunc(stall*time.Duration(min(1+faults, 4)), func() { cancel(errStalled) })
	defer watchdog.Stop()

	outgoing, err := c.newRequest(ctx, req, token)
	if err != nil {
		return reply{}, err
	}
	response, err := c.transport.RoundTrip(outgoing)
	if err != nil {
		return reply{}, networkError(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	c.clock.observe(response.Header)

	r := reply{status: response.StatusCode, header: response.Header}
	if err = ErrTooLarge; response.ContentLength <= c.limit(r) {
		r.body, err = io.ReadAll(atMost(watchedReader{response.Body, watchdog, stall}, c.limit(r)))
	}
	switch err = tooLarge(err); {
	case err == nil, !r.ok(): // a refusal's status counts even without its body
		return r, nil
	case errors.Is(err, ErrTooLarge):
		return reply{}, err
	case ctx.Err() != nil:
		return reply{}, networkError(ctx, err)
	default:
		return reply{}, malformed("it was cut off or damaged (%v)", err)
	}
}

func (c *Client) newRequest(ctx context.Context, req request, token string) (*http.Request, error) {
	method, address := http.MethodGet, c.options.BaseURL+string(req.path)
	if req.body != nil {
		method = http.MethodPost
	}
	r, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(req.body))
	if err != nil || r.URL.Host == "" || r.URL.Scheme != "https" && r.URL.Scheme != "http" {
		return nil, permanentError("hubspot.base_url is not a URL such as " + DefaultBaseURL)
	}
	r.URL.RawQuery = req.query
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Accept", "application/json")
	r.Header.Set("Accept-Encoding", "gzip")
	r.Header.Set("User-Agent", c.options.UserAgent)
	if req.body != nil {
		r.Header.Set("Content-Type", "application/json")
	}
	return r, nil
}

func networkError(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), errStalled) {
		err = errStalled
	}
	if dial, ok := errors.AsType[*net.OpError](err); ok && errors.Is(err, syscall.ECONNREFUSED) && strings.HasPrefix(dial.Addr.String(), "127.") {
		return fmt.Errorf("%w; is `hubweave sandbox`, or the proxy, running? If so, check hubspot.base_url", err)
	}
	return fmt.Errorf("%w; check the network, any proxy and hubspot.base_url", err)
}

// watchedReader gives each read its own deadline.
type watchedReader struct {
	reader   io.Reader
	watchdog *time.Timer
	stall    time.Duration
}

func (w watchedReader) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.stall)
	return w.reader.Read(p)
}

func (c *Client) limit(r reply) int64 {
	if r.ok() {
		return c.maxReply
	}
	return maxErrorBytes
}

func atMost(r io.Reader, limit int64) io.Reader {
	return http.MaxBytesReader(nil, io.NopCloser(r), limit)
}

func tooLarge(err error) error {
	if errors.As(err, new(*http.MaxBytesError)) {
		return ErrTooLarge
	}
	return err
}

// inflater decompresses replies. One is tens of times larger inflated, and
// hundreds can be under way, so only as many as there are cores are inflated at once.
type inflater struct {
	gzip   gzip.Reader
	buffer bytes.Buffer
}

func newInflaters() chan *inflater {
	inflaters := make(chan *inflater, min(runtime.GOMAXPROCS(0), 8))
	for range cap(inflaters) {
		inflaters <- &inflater{}
	}
	return inflaters
}

// inflated calls use with the reply's plain body, which it must not keep.
func (c *Client) inflated(r reply, use func(reply) error) error {
	if !strings.EqualFold(r.header.Get("Content-Encoding"), "gzip") {
		return use(r)
	}
	in := <-c.inflaters
	defer func() { c.inflaters <- in }()
	var err error
	r.body, err = in.inflate(r.body, c.limit(r))
	switch err = tooLarge(err); {
	case err == nil, !r.ok():
		return use(r)
	case errors.Is(err, ErrTooLarge):
		return err
	}
	return malformed("it was cut off or damaged (%v)", err)
}

// inflate measures a large body before it makes room for it. So one that passes
// the limit is never held, and one within it is held once.
func (in *inflater) inflate(zipped []byte, limit int64) ([]byte, error) {
	if err := in.gzip.Reset(bytes.NewReader(zipped)); err != nil {
		return nil, err
	}
	in.buffer.Reset()
	plain := atMost(&in.gzip, limit)
	start, err := in.buffer.ReadFrom(io.LimitReader(plain, largeReplyBytes))
	if err != nil || start < largeReplyBytes {
		return in.buffer.Bytes(), err
	}
	rest, err := io.Copy(io.Discard, plain)
	if err != nil {
		return nil, err
	}
	if err := in.gzip.Reset(bytes.NewReader(zipped)); err != nil {
		return nil, err
	}
	body := make([]byte, start+rest)
	_, err = io.ReadFull(&in.gzip, body)
	return body, err
}
