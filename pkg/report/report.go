// Package report holds the outcome of a run, as commands print it and as the
// spool keeps it.
package report

import (
	"fmt"
	"slices"
	"time"
)

// Status is the state of a run.
type Status string

// The states of a run. One in which any table failed has Failed.
const (
	Running   Status = "running"
	Waiting   Status = "waiting"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
)

// TableStatus is what became of a table in a run.
type TableStatus string

// The states of a table.
const (
	Pending     TableStatus = "pending"
	Loading     TableStatus = "loading"
	Published   TableStatus = "published"
	TableFailed TableStatus = "failed" // it keeps its previous data
	Stale       TableStatus = "stale"  // no longer selected, and left as it was
)

// Run is the outcome of one run of a sync.
type Run struct {
	Sync     string    `json:"sync"`
	RunID    string    `json:"run_id"`
	Status   Status    `json:"status"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	// LastSuccess is the end of this run or of the last one that succeeded.
	LastSuccess time.Time `json:"last_success,omitzero"`
	// LastFull is when the last full snapshot that succeeded began, up to and including this run.
	LastFull time.Time `json:"last_full,omitzero"`
	// Incremental says that some source gave only its changes.
	Incremental bool    `json:"incremental,omitzero"`
	Requests    int64   `json:"requests"`
	Tables      []Table `json:"tables"`
	// Push is set for the run of a push, which has no tables.
	Push *Push `json:"push,omitempty"`
	// Error says why a run failed before it reached any table.
	Error string `json:"error,omitempty"`
	// Cancelled says that the run has failed only because someone ended it.
	Cancelled bool `json:"cancelled,omitzero"`
	// BadInput says that the Error is in the configuration.
	BadInput bool `json:"bad_input,omitempty"`
	// Notices are things to know that failed nothing.
	Notices []string  `json:"notices,omitempty"`
	LeftOut []LeftOut `json:"left_out,omitempty"`
}

// LeftOut is something that the selection covers and that is not read. It has never been published.
type LeftOut struct {
	Source string `json:"source"`
	Reason string `json:"reason"`
}

// Table is the outcome for one table.
type Table struct {
	Schema string      `json:"schema"`
	Name   string      `json:"name"`
	Status TableStatus `json:"status"`
	// Rows is absent where the run has not counted them.
	Rows *int64 `json:"rows,omitempty"`
	// FreshAsOf is when the reading of the data now in the table began.
	FreshAsOf time.Time `json:"fresh_as_of,omitzero"`
	LoadPath  string    `json:"load_path,omitempty"`
	Error     string    `json:"error,omitempty"`
}

// Any reports whether some table has the status.
func (r Run) Any(status TableStatus) bool {
	return slices.ContainsFunc(r.Tables, func(t Table) bool { return t.Status == status })
}

// Failure says in one line why the run failed, or is empty.
func (r Run) Failure() string {
	if r.Cancelled && r.Push == nil {
		return "the run was cancelled"
	}
	failed := slices.DeleteFunc(slices.Clone(r.Tables), func(t Table) bool { return t.Status != TableFailed })
	switch len(failed) {
	case 0:
		return r.Error
	case 1:
		return fmt.Sprintf("%s failed: %s", failed[0].Name, failed[0].Error)
	}
	return fmt.Sprintf("%d tables failed, first %s: %s", len(failed), failed[0].Name, failed[0].Error)
}

// Took is how long the run lasted.
func (r Run) Took() time.Duration { return r.Finished.Sub(r.Started).Round(100 * time.Millisecond) }

// Totals counts the tables that the run published, and their rows.
func (r Run) Totals() (tables int, rows int64) {
	for _, t := range r.Tables {
		if t.Status == Published {
			tables++
			rows += *t.Rows
		}
	}
	return tables, rows
}

// Rows counts what the run has published, or has written to HubSpot.
func (r Run) Rows() int64 {
	if r.Push != nil {
		return r.Push.Written
	}
	_, rows := r.Totals()
	return rows
}
