package hubspot

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

const (
	testToken = "pat-na1-secret"
	oneRecord = `{"total":1,"results":[{"id":"7"}]}`
)

// answer replies with a status, a body, and headers given as name, value.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

type seenRequest struct {
	*http.Request
	body string
	at   time.Time
}

// script serves its steps in turn, repeats the last, and records the requests.
type script struct {
	steps []http.HandlerFunc
	mu    sync.Mutex
	seen  []seenRequest
}

func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	s.mu.Lock()
	step := s.steps[min(len(s.seen), len(s.steps)-1)]
	s.seen = append(s.seen, seenRequest{r, string(body), time.Now()})
	s.mu.Unlock()
	step(w, r)
}

// RoundTrip serves without a socket, which lets a test run on synctest's clock.
func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func (s *script) requests() []seenRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

// gap is the time between request i and the one before it.
func (s *script) gap(i int) time.Duration { return s.requests()[i].at.Sub(s.requests()[i-1].at) }

// inMemory returns a client with the real default delays, for use under synctest.
func inMemory(t *testing.T, options Options, steps ...http.HandlerFunc) (*Client, *script) {
	options.BaseURL = "http://127.0.0.1"
	if options.Credentials == nil {
		options.Credentials = StaticToken(testToken)
	}
	c, s := New(options), &script{steps: steps}
	c.transport = s
	t.Cleanup(c.Close)
	return c, s
}

// overHTTP returns a client with short delays that calls a loopback server.
func overHTTP(t *testing.T, steps ...http.HandlerFunc) (*Client, *script) {
	s := &script{steps: steps}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	c := New(Options{
		BaseURL: server.URL + "/", Credentials: StaticToken(testToken), UserAgent: "hubweave/test",
		Limits: Limits{Per10s: 1000, SearchPerSecond: 1000}, Backoff: 10 * time.Microsecond,
	})
	t.Cleanup(c.Close)
	return c, s
}

func list(t *testing.T, c *Client) error {
	_, err := c.List(t.Context(), "0-1", "", 0, nil)
	return err
}
