package hubspot

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func zipped(t *testing.T, body string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, err := io.WriteString(w, body)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return buffer.String()
}

func TestDamagedRepliesAreRetried(t *testing.T) {
	whole := zipped(t, oneRecord)
	c, s := overHTTP(t,
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		answer(200, `{"results":[]}`, "Content-Length", "500"),
		answer(200, whole[:len(whole)-4], "Content-Encoding", "gzip"),
		answer(200, "not gzip at all", "Content-Encoding", "gzip"),
		answer(200, whole, "Content-Encoding", "gzip"))
	page, err := c.List(t.Context(), "0-1", "", 0, nil)
	require.NoError(t, err)
	require.Len(t, page.Records, 1)
	require.Len(t, s.requests(), 5)
	header := s.requests()[4].Header
	require.Equal(t, "gzip", header.Get("Accept-Encoding"))
	require.Equal(t, "Bearer "+testToken, header.Get("Authorization"))
	require.Equal(t, "hubweave/test", header.Get("User-Agent"))
}

func TestLargeRepliesAreRefused(t *testing.T) {
	large := oneRecord + strings.Repeat(" ", 10_000)
	for _, step := range []http.HandlerFunc{
		answer(200, "", "Content-Length", "10000"),
		answer(200, large),
		answer(200, zipped(t, large), "Content-Encoding", "gzip"),
	} {
		c, s := overHTTP(t, step)
		c.maxReply = 5000
		err := list(t, c)
		require.ErrorIs(t, err, ErrTooLarge)
		require.True(t, Permanent(err))
		require.Len(t, s.requests(), 1)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	c, s := overHTTP(t, answer(307, "", "Location", "/elsewhere"), answer(200, oneRecord))
	require.ErrorContains(t, list(t, c), "hubspot.base_url")
	require.Len(t, s.requests(), 1)
}

func TestConnectionsAreReused(t *testing.T) {
	const parallel = 64
	var arrived sync.WaitGroup
	c, s := overHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		answer(200, oneRecord)(w, r)
	})
	for range 3 {
		arrived.Add(parallel)
		var calls errgroup.Group
		for range parallel {
			calls.Go(func() error { return list(t, c) })
		}
		require.NoError(t, calls.Wait())
	}
	connections := map[string]bool{}
	for _, r := range s.requests() {
		connections[r.RemoteAddr] = true
	}
	require.Len(t, connections, parallel)
}

// slowServer waits before its headers, and before each byte of its body.
type slowServer struct {
	headers, eachByte time.Duration
	tries             int
}

func (s *slowServer) RoundTrip(r *http.Request) (*http.Response, error) {
	s.tries++
	if err := await(r.Context(), nil, time.After(s.headers)); err != nil {
		return nil, err
	}
	body, w := io.Pipe()
	go func() {
		var err error
		for i := 0; i < len(oneRecord) && err == nil; i++ {
			if err = await(r.Context(), nil, time.After(s.eachByte)); err == nil {
				_, err = w.Write([]byte{oneRecord[i]})
			}
		}
		w.CloseWithError(err)
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func TestWatchdog(t *testing.T) {
	for name, tc := range map[string]struct {
		server slowServer
		tries  int
		err    error
	}{
		"a slow body that keeps coming": {slowServer{headers: 29 * time.Second, eachByte: 29 * time.Second}, 1, nil},
		"slow headers get longer":       {slowServer{headers: 80 * time.Second}, 3, nil},
		"a stalled body":                {slowServer{eachByte: 31 * time.Second}, 8, errStalled},
		"no headers":                    {slowServer{headers: time.Hour}, 5, errStalled},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, _ := inMemory(t, Options{})
				c.transport = &tc.server
				require.ErrorIs(t, list(t, c), tc.err)
				require.Equal(t, tc.tries, tc.server.tries)
			})
		})
	}
}
