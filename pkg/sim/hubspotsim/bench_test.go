package hubspotsim_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// sink is a ResponseWriter that keeps only the status and the size.
type sink struct {
	header     http.Header
	code, size int
}

func (s *sink) Header() http.Header  { return s.header }
func (s *sink) WriteHeader(code int) { s.code = code }

func (s *sink) Write(p []byte) (int, error) {
	s.size += len(p)
	return len(p), nil
}

// BenchmarkFullPage serves the largest replies of an account of 1.5 million records.
func BenchmarkFullPage(b *testing.B) {
	o := hubspotsim.Reference().Scaled(10)
	o.Limits, o.Latency = hubspotsim.Limits{}, hubspotsim.Latency{}
	s := hubspotsim.New(o)
	var names []string
	for _, p := range s.Properties("contacts") {
		names = append(names, p.Name)
	}
	var ids []int64
	for id := range s.IDs("contacts") {
		if ids = append(ids, id); len(ids) == 1000 {
			break
		}
	}
	search := where(filter("hs_object_id", "GT", ids[999]))
	search["properties"] = names
	for _, c := range []struct {
		name, path string
		payload    body
	}{
		{"search", contacts + "/search", search},
		{"history", contacts + "/batch/read", body{"inputs": inputs(ids[:50]...), "properties": names, "propertiesWithHistory": names}},
		{"associations", pairs + "contacts/companies/batch/read", body{"inputs": inputs(ids...)}},
	} {
		payload, err := json.Marshal(c.payload)
		require.NoError(b, err)
		for _, encoding := range []string{"identity", "gzip"} {
			b.Run(c.name+"/"+encoding, func(b *testing.B) {
				b.ReportAllocs()
				var w sink
				for b.Loop() {
					w = sink{header: http.Header{}}
					r := newRequest(c.path, string(payload))
					r.Header.Set("Accept-Encoding", encoding)
					s.ServeHTTP(&w, r)
				}
				require.Less(b, w.code, 300)
				b.ReportMetric(float64(w.size), "B/reply")
			})
		}
	}
}
