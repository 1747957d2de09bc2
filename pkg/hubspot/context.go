package hubspot

import (
	"context"
	"sync/atomic"
)

type (
	prepaidKey struct{}
	meterKey   struct{}
)

// Prepaid marks a context as carrying a token taken from Client.Ready. The
// first attempt of the one call made with it takes no other.
func Prepaid(ctx context.Context) context.Context {
	return context.WithValue(ctx, prepaidKey{}, new(atomic.Bool))
}

// spendPrepaid reports whether ctx carried an unspent token.
func spendPrepaid(ctx context.Context) bool {
	spent, ok := ctx.Value(prepaidKey{}).(*atomic.Bool)
	return ok && !spent.Swap(true)
}

// Meter counts requests. Its zero value is ready for concurrent use.
type Meter struct {
	requests, throttled atomic.Int64
}

// Requests is the number of requests sent, retries included.
func (m *Meter) Requests() int64 { return m.requests.Load() }

// Throttled is the number of requests that drew a 429.
func (m *Meter) Throttled() int64 { return m.throttled.Load() }

// WithMeter makes calls with the returned context count on m.
func WithMeter(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

func meterOf(ctx context.Context) *Meter {
	if m, _ := ctx.Value(meterKey{}).(*Meter); m != nil {
		return m
	}
	return new(Meter)
}
