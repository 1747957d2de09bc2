// Package activities holds the steps of the workflows: all that talks to
// HubSpot, a destination or the spool. Inputs and results hold names, counts and
// references, never rows or secrets, because Temporal stores them readable.
package activities

import (
	"log/slog"
	"sync"

	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/spool"
)

// Activities is what the steps depend on.
type Activities struct {
	Connections *connect.Pool
	Temporal    client.Client
	Names       Names
	// Cluster says that other processes may work under the same Names.
	Cluster bool
	// Spend takes the steps on the HubSpot queue until stop is called.
	Spend func() (stop func(), err error)
	// Log hears of each run's end.
	Log *slog.Logger

	crowd    extract.Crowd
	alerting sync.Mutex
}

// Run names one run of a sync.
type Run struct {
	Sync string `json:"sync"`
	ID   string `json:"id"`
}

func (a *Activities) spool() spool.Folder { return a.Connections.Spool() }

func (a *Activities) folder(run Run) spool.Folder { return a.spool().Runs(run.Sync).In(run.ID) }
