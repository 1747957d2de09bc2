package hubspot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// MaxReplyBytes is the most that HubSpot may send in one reply. Passing it gives ErrTooLarge.
const MaxReplyBytes = 256 << 20

const (
	maxErrorBytes  = 1 << 20
	maxPooledBytes = 32 << 20
	idleConns      = 128
)

var errStalled = errors.New("HubSpot's reply stalled")

// reply is a whole answer, decompressed.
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

// send makes one exchange under the stall watchdog, and reads the body into buffer.
func (c *Client) send(ctx context.Context, req request, token string, faults int, buffer *bytes.Buffer) (reply, error) {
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

	r, limit := reply{status: response.StatusCode, header: response.Header}, c.maxReply
	if !r.ok() {
		limit = maxErrorBytes
	}
	err = readBody(buffer, response, watchedReader{response.Body, watchdog, stall}, limit)
	switch r.body = buffer.Bytes(); {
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

var (
	buffers     = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

func takeBuffer() *bytes.Buffer { return buffers.Get().(*bytes.Buffer) }

func releaseBuffer(buffer *bytes.Buffer) {
	if buffer.Cap() <= maxPooledBytes {
		buffer.Reset()
		buffers.Put(buffer)
	}
}

// readBody reads and decompresses body, refusing more than limit bytes of either form.
func readBody(buffer *bytes.Buffer, response *http.Response, body io.Reader, limit int64) error {
	if response.ContentLength > limit {
		return ErrTooLarge
	}
	body = http.MaxBytesReader(nil, io.NopCloser(body), limit)
	if strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
		unzipped := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(unzipped)
		if err := unzipped.Reset(body); err != nil {
			return err
		}
		body = http.MaxBytesReader(nil, unzipped, limit)
	}
	_, err := buffer.ReadFrom(body)
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return ErrTooLarge
	}
	return err
}
