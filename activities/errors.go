package activities

import (
	"errors"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/temporal"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/permanent"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// The types of failure on which a workflow acts. None of them is retried.
const (
	// Wait has a report.Wait as its details. The step can be called again after it.
	Wait = "Wait"
	// BadInput is a fault in the configuration.
	BadInput = "BadInput"
	// Superseded means that a new run has to start in place of this one.
	Superseded = "Superseded"
	// StagingLost means that a table has to be loaded again.
	StagingLost = "StagingLost"
	// GaveUp means that a step made no progress for too long. Its last attempt
	// may have taken effect.
	GaveUp = "GaveUp"
	// Failed is any other failure that trying again cannot cure.
	Failed = "Failed"
)

var (
	errSuperseded = errors.New("a new run starts")
	errGaveUp     = errors.New("gave up")
	errRotated    = errors.New("HubSpot refused the token, and the configuration has a new one")
)

// classify turns an error into a retry decision. Temporal looks only at the
// outermost error, so this comes last.
func classify(err error) error {
	var (
		wait *hubspot.WaitError
		bad  *config.Error
	)
	final := func(kind string) error { return temporal.NewNonRetryableApplicationError(err.Error(), kind, nil) }
	switch {
	case err == nil:
		return nil
	case errors.As(err, &wait):
		return temporal.NewNonRetryableApplicationError(err.Error(), Wait, nil, report.Wait{Until: wait.Until, Reason: wait.Reason})
	case errors.As(err, &bad):
		return final(BadInput)
	case errors.Is(err, errSuperseded):
		return final(Superseded)
	case errors.Is(err, warehouse.ErrStagingLost):
		return final(StagingLost)
	case errors.Is(err, errGaveUp):
		return final(GaveUp)
	case errors.Is(err, spool.ErrNewerFormat), permanent.Is(err), hubspot.Permanent(err), warehouse.Permanent(err):
		return final(Failed)
	}
	return temporal.NewApplicationError(err.Error(), "Transient")
}

// NotFound reports whether Temporal has no such schedule or open workflow.
func NotFound(err error) bool { return errors.As(err, new(*serviceerror.NotFound)) }

func unlessNotFound(err error) error {
	if NotFound(err) {
		return nil
	}
	return err
}
