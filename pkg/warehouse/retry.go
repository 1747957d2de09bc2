package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// DefaultPause is the wait before a first retry. Each further one doubles it.
const DefaultPause = 100 * time.Millisecond

// Retry repeats op with growing pauses for as long as its Fault asks for it.
// The Fault that it gives up on asks for no more, so nested retries do not multiply.
func Retry(ctx context.Context, op func() error) error {
	pauses := backoff.ExponentialBackOff{RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Minute}
	for tries := 0; ; tries++ {
		err := op()
		var fault *Fault
		if !errors.As(err, &fault) {
			return err
		}
		if tries >= fault.Retries {
			return fault.final()
		}
		if first := cmp.Or(fault.Pause, DefaultPause); first != pauses.InitialInterval {
			pauses.InitialInterval = first
			pauses.Reset()
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return interrupted(ctx, err)
		}
	}
}

// OnlyIfUndone keeps Retry from repeating a statement that may have taken effect.
func OnlyIfUndone(err error) error {
	var fault *Fault
	if errors.As(err, &fault) && !fault.Undone {
		return fault.final()
	}
	return err
}

func (f Fault) final() *Fault {
	f.Retries = 0
	return &f
}

// interrupted reports an ended context, with what was going on at the time.
func interrupted(ctx context.Context, during error) error {
	if errors.Is(during, ctx.Err()) {
		return during
	}
	return fmt.Errorf("%s: %w", during.Error(), ctx.Err())
}
