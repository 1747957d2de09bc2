package report

import "github.com/hubweave/hubweave/pkg/spool"

// Live is how an open run is getting on.
type Live struct {
	Steps []Step
	// Retries holds the errors after which steps are being tried again.
	Retries []string
	Wait    *Wait
}

// Step is the reading of one source, or the sending of a push's rows.
type Step struct {
	Label string
	spool.Progress
}
