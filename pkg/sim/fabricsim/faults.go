package fabricsim

import "net/http"

// drawFault picks one of faults at the configured rate.
func drawFault[T any](s *Server, faults []T) (fault T, drawn bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.switches.FaultRate <= 0 || s.random.Float64() >= s.switches.FaultRate {
		return fault, false
	}
	s.faults++
	return faults[s.random.IntN(len(faults))], true
}

var (
	loginFaults   = []Action{{Drop: true}, {Fail: 40613}, {Fail: 6005}}
	requestFaults = []Action{{Drop: true}, {LoseReply: true}, {Fail: 24804}, {Fail: 6005}, {Fail: 3961}, {Fail: 40197}, {Fail: 40501}}
	commitFaults  = []Action{{Drop: true}, {LoseReply: true}, {Fail: 24556}, {Fail: 24706}}
)

// httpFault is a refusal or, without one, a broken connection.
type httpFault struct {
	refusal  *refusal
	runFirst bool
}

var httpFaults = []httpFault{
	{refusal: errRateLimited},
	{refusal: &refusal{http.StatusInternalServerError, "InternalError", "The server encountered an internal error."}},
	{refusal: &refusal{http.StatusServiceUnavailable, "ServerBusy", "The server is busy."}},
	{},
	{runFirst: true},
}

// withFaults lets next meet transient faults, and sends refusals with refuse.
func (s *Server) withFaults(next http.Handler, refuse func(http.ResponseWriter, *refusal)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fault, drawn := drawFault(s, httpFaults)
		switch {
		case !drawn:
			next.ServeHTTP(w, r)
		case fault.refusal != nil:
			refuse(w, fault.refusal)
		default:
			if fault.runFirst {
				next.ServeHTTP(lostReply{}, r)
			}
			panic(http.ErrAbortHandler) // how net/http is told to cut the connection
		}
	})
}

// lostReply is a ResponseWriter that leads nowhere.
type lostReply struct{}

func (lostReply) Header() http.Header         { return http.Header{} }
func (lostReply) Write(p []byte) (int, error) { return len(p), nil }
func (lostReply) WriteHeader(int)             {}
