package fabric

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// The load paths, fastest first.
const (
	PathCopyInto = "copy_into"
	PathBulkCopy = "bulk_copy"
	PathInsert   = "insert"
)

func pathsFor(load string) ([]string, error) {
	all := []string{PathCopyInto, PathBulkCopy, PathInsert}
	switch {
	case load == "", load == "auto":
		return all, nil
	case slices.Contains(all, load):
		return []string{load}, nil
	}
	return nil, warehouse.Refuse("`load` must be one of auto, %s", strings.Join(all, ", "))
}

// closedPath is the failure of a load path that added no row and that the next path may not share.
type closedPath struct {
	error
	// once says that the cause lies in these rows, so others may still take the path.
	once bool
}

func (c closedPath) Unwrap() error { return c.error }

// Prepare makes the run's call to the REST API, and sees to the staging
// Lakehouse. It fails only if no load path is left to try.
func (e *Engine) Prepare(ctx context.Context, runID string) error {
	run := e.runs.get(runID)
	if e.paths[0] != PathCopyInto {
		// Bulk copy runs as a COPY INTO inside Fabric, and may need the storage token too.
		run.call.Do(func() {
			if _, err := e.locator.existing(ctx); errors.Is(err, errLakehouse) {
				run.wrongItem = err
			}
		})
		return run.wrongItem
	}
	if run.closed(PathCopyInto) != nil {
		return nil
	}
	_, err := e.locator.forRun(ctx, runID)
	if err != nil && e.fallBack(ctx, run, PathCopyInto, closes(err)) {
		return nil
	}
	return err
}

// Append loads parts into a staging table by the first path that is open.
func (e *Engine) Append(ctx context.Context, conn *sql.Conn, s warehouse.Staging, parts []table.Part) (path string, err error) {
	run := e.runs.get(s.RunID)
	for _, path = range e.paths {
		if run.closed(path) != nil {
			continue
		}
		switch path {
		case PathCopyInto:
			err = e.copyParts(ctx, conn, s, parts)
		case PathBulkCopy:
			err = e.bulkCopy(ctx, conn, s, parts)
		case PathInsert:
			if err = e.checkInsertable(run, s, parts); err == nil {
				err = e.insert(ctx, conn, s, parts)
			}
		}
		if !e.fallBack(ctx, run, path, err) {
			break
		}
	}
	return path, err
}

// fallBack reports whether err sends the load on to the next path, and notes why.
func (e *Engine) fallBack(ctx context.Context, run *runState, path string, err error) bool {
	var reason closedPath
	next := slices.Index(e.paths, path) + 1
	if ctx.Err() != nil || next == len(e.paths) || !errors.As(err, &reason) {
		return false
	}
	if run.note(path, reason) {
		e.logger.Warn("Loading by a slower path.", "refused", path, "next", e.paths[next], "reason", reason.Error())
	}
	return true
}

// checkInsertable refuses a table that would take INSERT too long.
func (e *Engine) checkInsertable(run *runState, s warehouse.Staging, parts []table.Part) error {
	rows := s.Rows
	for _, part := range parts {
		rows += part.Rows
	}
	if rows < insertLimit {
		return nil
	}
	const tooLarge = "INSERT loads only tables of under 100,000 rows"
	if len(e.paths) == 1 {
		return warehouse.Refuse("%s; set `load` to auto", tooLarge)
	}
	fault := &warehouse.Fault{Permanent: warehouse.Permanent(run.closed(PathCopyInto)),
		Message: fmt.Sprintf("%s, and the other load paths are closed: %s", tooLarge, run.explain())}
	if !fault.Permanent {
		run.reopen(PathCopyInto) // what closed it may have passed by the next try
	}
	return fault
}

// Fallback says why a run has left a faster load path, with the fix. It is
// empty if the run has not, or has not loaded in this process.
func (e *Engine) Fallback(runID string) string { return e.runs.get(runID).explain() }

// runs holds what this process has learned during recent runs.
type runs struct {
	mu   sync.Mutex
	byID map[string]*runState
}

func (r *runs) get(id string) *runState {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[string]*runState{}
	}
	maps.DeleteFunc(r.byID, func(_ string, s *runState) bool { return time.Since(s.began) > 24*time.Hour })
	if r.byID[id] == nil {
		r.byID[id] = &runState{began: time.Now(), reasons: map[string]closedPath{}}
	}
	return r.byID[id]
}

type runState struct {
	began     time.Time
	call      sync.Once // to the REST API, when COPY INTO does not make it
	wrongItem error     // set by call

	mu      sync.Mutex
	reasons map[string]closedPath // by path
}

// note reports whether the reason is the first for its path.
func (r *runState) note(path string, reason closedPath) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier, known := r.reasons[path]
	if !known || earlier.once {
		r.reasons[path] = reason
	}
	return !known
}

// closed returns why a path is not worth trying again, or nil.
func (r *runState) closed(path string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reason := r.reasons[path]; !reason.once {
		return reason.error
	}
	return nil
}

func (r *runState) reopen(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reason, known := r.reasons[path]; known {
		r.reasons[path] = closedPath{reason.error, true}
	}
}

func (r *runState) explain() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var reasons []string
	for _, path := range []string{PathCopyInto, PathBulkCopy} {
		if reason, known := r.reasons[path]; known {
			reasons = append(reasons, path+" failed: "+reason.Error())
		}
	}
	return strings.Join(reasons, "; and ")
}
