package report

import (
	"slices"
	"time"

	"github.com/hubweave/hubweave/pkg/spool"
)

// Kept is how many runs of each sync are remembered.
const Kept = 100

func folder(root spool.Folder, sync string) spool.Folder { return root.State().In("runs", sync) }

// fileName sorts by the start of the run.
func (r Run) fileName() string {
	return r.Started.UTC().Format("20060102T150405.000") + "-" + r.RunID + ".json"
}

// Save adds a run to its sync's history, and forgets the oldest beyond 100.
func Save(root spool.Folder, r Run) error {
	runs := folder(root, r.Sync)
	if err := r.updateTables(root); err != nil {
		return err
	}
	if err := spool.Put(runs, r.fileName(), r); err != nil {
		return err
	}
	names, err := runs.List()
	if err != nil {
		return err
	}
	for _, name := range names[:max(len(names)-Kept, 0)] {
		if err := runs.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

// Saved returns what Save last stored for the same run as r. The error for a
// run that was never saved is fs.ErrNotExist.
func Saved(root spool.Folder, r Run) (Run, error) {
	return spool.Get[Run](folder(root, r.Sync), r.fileName())
}

// History returns a sync's last n finished runs, newest first.
func History(root spool.Folder, sync string, n int) ([]Run, error) {
	runs := folder(root, sync)
	names, err := runs.List()
	if err != nil {
		return nil, err
	}
	var history []Run
	for _, name := range slices.Backward(names[max(len(names)-n, 0):]) {
		r, err := spool.Get[Run](runs, name)
		if err != nil {
			return nil, err
		}
		history = append(history, r)
	}
	return history, nil
}

// Follow completes a run that is about to be saved with what it carries on from the one before.
func (r *Run) Follow(root spool.Folder) {
	if r.Status == Succeeded {
		r.LastSuccess = r.Finished
		return
	}
	r.LastFull = time.Time{}
	if before, err := History(root, r.Sync, 1); err == nil && len(before) > 0 {
		r.LastSuccess, r.LastFull = before[0].LastSuccess, before[0].LastFull
	}
}
