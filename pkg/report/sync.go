package report

import (
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/spool"
)

// The states that a sync can have and a run cannot.
const (
	Scheduled Status = "scheduled"
	Paused    Status = "paused"
	Archived  Status = "archived"
)

// Standing is what has been decided about a sync. With the configuration, it is
// enough to rebuild the sync's schedule.
type Standing struct {
	// Schedule is the schedule that was last applied, in words, or empty.
	Schedule string `json:"schedule,omitempty"`
	// Applied is when it was first applied, which is the phase of one with no start.
	Applied  time.Time `json:"applied,omitzero"`
	Paused   bool      `json:"paused,omitempty"`
	Archived bool      `json:"archived,omitempty"`
}

func standings(root spool.Folder) spool.Folder { return root.State().In("syncs") }

// StandingOf returns a sync's standing, which is zero for a new one.
func StandingOf(root spool.Folder, sync string) (Standing, error) {
	return orZero(spool.Get[Standing](standings(root), sync+".json"))
}

// Save stores a sync's standing.
func (s Standing) Save(root spool.Folder, sync string) error {
	return spool.Put(standings(root), sync+".json", s)
}

// Full is a wish for a sync's next run to read everything.
type Full struct {
	Root spool.Folder
	Sync string
}

func (f Full) folder() spool.Folder { return f.Root.State().In("full") }

// Ask records the wish.
func (f Full) Ask() error { return spool.Put(f.folder(), f.Sync+".json", true) }

// Asked reports whether the wish is still open.
func (f Full) Asked() bool {
	asked, _ := spool.Get[bool](f.folder(), f.Sync+".json")
	return asked
}

// Grant closes it.
func (f Full) Grant() error { return f.folder().Remove(f.Sync + ".json") }

// AppliedSyncs lists the syncs whose schedule has been applied.
func AppliedSyncs(root spool.Folder) ([]string, error) {
	files, err := standings(root).List()
	var names []string
	for _, file := range files {
		name := strings.TrimSuffix(file, ".json")
		standing, err := StandingOf(root, name)
		if err != nil {
			return nil, err
		}
		if standing.Schedule != "" {
			names = append(names, name)
		}
	}
	return names, err
}

// Sync is the state of a sync, as `status` shows it.
type Sync struct {
	Sync     string `json:"sync"`
	Status   Status `json:"status"`
	Schedule string `json:"schedule,omitempty"`
	// Paused is set where the Status would be Paused but for an open run.
	Paused bool `json:"paused,omitzero"`
	// Overdue says that there has been no success within stale_after.
	Overdue     bool      `json:"overdue"`
	OverdueAt   time.Time `json:"overdue_at,omitzero"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	LastFull    time.Time `json:"last_full,omitzero"`
	NextRun     time.Time `json:"next_run,omitzero"`
	// OpenRun is the id of the run that is under way.
	OpenRun string `json:"open_run,omitempty"`
	// Wait is set while that run waits for HubSpot.
	Wait    *Wait    `json:"wait,omitempty"`
	LastRun *Run     `json:"last_run,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

// Wait is a long pause that HubSpot has asked for.
type Wait struct {
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

// SyncOf returns what the spool knows of a sync: all but its open and next run.
// It is overdue staleAfter its last success or, with none, after it was due to start.
func SyncOf(root spool.Folder, name string, start time.Time, staleAfter time.Duration) (Sync, error) {
	standing, err := StandingOf(root, name)
	if err != nil {
		return Sync{}, err
	}
	s := Sync{Sync: name, Status: Scheduled, Schedule: standing.Schedule}
	latest, err := History(root, name, 1)
	if err != nil {
		return Sync{}, err
	}
	if len(latest) > 0 {
		s.LastRun, s.Status, s.LastSuccess, s.LastFull = &latest[0], latest[0].Status, latest[0].LastSuccess, latest[0].LastFull
	}
	if s.LastRun != nil && s.LastRun.Cancelled {
		s.Status = Scheduled
	}
	since := s.LastSuccess
	if since.IsZero() {
		since = standing.Applied
	}
	switch {
	case standing.Archived:
		s.Status = Archived
	case standing.Paused:
		s.Status = Paused
	case staleAfter > 0 && !since.IsZero():
		if start.After(since) {
			since = start
		}
		s.OverdueAt = since.Add(staleAfter)
		s.Overdue = time.Now().After(s.OverdueAt)
	}
	return s, nil
}

// Failing reports whether the sync's last run failed, and that still matters.
func (s Sync) Failing() bool {
	return s.Status != Archived && s.LastRun != nil && s.LastRun.Status == Failed && !s.LastRun.Cancelled
}
