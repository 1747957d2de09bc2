package hubspotsim

import (
	"cmp"
	"math"
	"net"
	"net/http"
	"time"
)

// Fault is a way for a request to fail.
type Fault string

// The faults. Those up to Fault502AfterServing pass when the request is repeated.
// That one, FaultReset, FaultCutBody and FaultStall strike once the request has
// been served, so a write takes place and its reply is lost.
const (
	NoFault Fault = ""

	Fault500                   Fault = "500"
	Fault502                   Fault = "502" // this and the next two have HTML bodies
	Fault503                   Fault = "503"
	Fault504                   Fault = "504"
	Fault429Policy             Fault = "429 with policyName"
	Fault429PolicyRetryAfter   Fault = "429 with policyName and Retry-After"
	Fault429Category           Fault = "429 with category"
	Fault429CategoryRetryAfter Fault = "429 with category and Retry-After"
	Fault423                   Fault = "423"
	FaultReset                 Fault = "connection reset"
	FaultCutBody               Fault = "body cut short"
	FaultStall                 Fault = "stalled reply" // half of the body, then silence
	Fault502AfterServing       Fault = "502 after serving"

	Fault400   Fault = "400"
	Fault403   Fault = "403" // in the older shape, which names no scope
	Fault477   Fault = "477" // the account is moving between data centres
	FaultDaily Fault = "429 DAILY"
)

// TransientFaults lists the faults that a client should ride out.
func TransientFaults() []Fault {
	return []Fault{
		Fault500, Fault502, Fault503, Fault504, Fault429Policy, Fault429PolicyRetryAfter,
		Fault429Category, Fault429CategoryRetryAfter, Fault423, FaultReset, FaultCutBody, FaultStall,
	}
}

// A Hook sees each request before it is served. It may change the account,
// block, or return a fault. It is called from many goroutines at once.
type Hook func(Request) Fault

// SetHook installs a hook in place of any earlier one. Nil removes it.
func (s *Server) SetHook(hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = hook
}

func (s *Server) faultFor(c *call) Fault {
	s.mu.RLock()
	hook := s.hook
	s.mu.RUnlock()
	if hook != nil {
		if fault := hook(c.Request); fault != NoFault {
			return fault
		}
	}
	faults, h := s.options.Faults, mix(mix(^s.options.Seed)+uint64(c.Number))
	switch {
	case !oddsOf(faults.Rate).hit(h):
		return NoFault
	case len(faults.Kinds) > 0:
		return pick(faults.Kinds, h)
	}
	return pick(TransientFaults(), h)
}

// faultError is the refusal for a fault, or nil if the fault strikes during delivery.
func (s *Server) faultError(fault Fault, b bucket) *apiError {
	wait := int(math.Ceil(cmp.Or(s.options.Faults.RetryAfter, time.Second).Seconds()))
	switch fault {
	case Fault400:
		return invalid("The request could not be processed.")
	case Fault403:
		return &apiError{code: http.StatusForbidden, Message: "This token does not have proper permissions!"}
	case Fault423:
		return &apiError{code: http.StatusLocked, Message: "The resource is locked."}
	case Fault429Policy, Fault429Category:
		return burstError(b, fault == Fault429Policy)
	case Fault429PolicyRetryAfter, Fault429CategoryRetryAfter:
		e := burstError(b, fault == Fault429PolicyRetryAfter)
		e.retryAfter = wait
		return e
	case FaultDaily:
		return dailyError()
	case Fault477:
		return &apiError{code: 477, retryAfter: wait, Message: "Migration in progress."}
	case Fault500:
		return &apiError{code: http.StatusInternalServerError, Message: "internal error"}
	case Fault502:
		return htmlError(http.StatusBadGateway)
	case Fault503:
		return htmlError(http.StatusServiceUnavailable)
	case Fault504:
		return htmlError(http.StatusGatewayTimeout)
	}
	return nil
}

// deliver writes the reply, or as much of it as the fault allows. A write fails
// only when the client has gone, and then there is nobody to tell.
func (s *Server) deliver(w http.ResponseWriter, c *call, body []byte, fault Fault) {
	control := http.NewResponseController(w)
	if fault == FaultReset {
		conn, _, err := control.Hijack()
		if err != nil {
			panic(http.ErrAbortHandler) // HTTP/2 resets the stream instead
		}
		if tcp, ok := conn.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0)
		}
		_ = conn.Close()
		return
	}
	w.WriteHeader(c.status)
	if fault != FaultCutBody && fault != FaultStall {
		_, _ = w.Write(body)
		return
	}
	// Returning short of Content-Length makes net/http close the connection.
	_, _ = w.Write(body[:len(body)/2])
	_ = control.Flush()
	if fault == FaultStall {
		sleep(c.http.Context(), cmp.Or(s.options.Faults.Stall, 2*time.Minute))
	}
}
