// Package extract decides which calls read a source completely, and makes them
// as fast as HubSpot's rate limits allow.
//
// Each kind of source has a reader: a state machine that says which calls are
// due. One loop, Job.run, spends tokens on those calls, folds their replies
// back in one at a time, and checkpoints the reader beside the rows it wrote.
package extract

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/spool"
)

const (
	// maxCalls is enough to use the largest budget when replies take two seconds.
	maxCalls        = 48
	checkpointEvery = 3 * time.Second
	lookEvery       = 50 * time.Millisecond
)

// Job is one stretch of reading a source. It goes on from Out's last checkpoint.
type Job struct {
	Client *hubspot.Client
	Out    *spool.Output
	// Crowd is shared by the jobs that share Client.
	Crowd *Crowd
	// Until is when to begin no more work, finished or not. Out.Last.Done tells which.
	Until time.Time
	// Alive is called on progress, and while waiting for another source.
	Alive func(spool.Progress)

	progress spool.Progress
	meter    hubspot.Meter
	crowd    glimpse
	left     int64 // as Crowd has it
	earlier  int64 // requests of earlier jobs
	reader   reader
	pace     time.Duration // of checkpoints, in place of checkpointEvery
	unsaved  time.Time     // when the first reply since the last checkpoint came
}

// reader is the state of reading one source. Its exported fields are its
// cursor, in which work that is under way counts as not yet begun.
type reader interface {
	// wants reports whether a call on the budget is due.
	wants(hubspot.Budget) bool
	// take claims that call.
	take(hubspot.Budget) call
	// midway reports whether the due call goes on with work that stopping would waste.
	midway() bool
	// advance looks for more work, and reports whether the source is complete.
	// Idle means that no call is due or under way.
	advance(idle bool) (done bool, err error)
}

// call makes one request. It runs beside others, so only the apply function
// that it returns may touch the reader.
type call func(context.Context) (apply func() error, err error)

type reply struct {
	apply func() error
	err   error
}

// resume loads the last checkpoint's cursor into r, if there is one.
func (j *Job) resume(r reader) error {
	j.reader, j.progress, j.earlier = r, j.Out.Last.Progress, j.Out.Last.Requests
	if j.Out.Position == 0 {
		return nil
	}
	return json.Unmarshal(j.Out.Last.Cursor, r)
}

func (j *Job) commit() error {
	cursor, err := json.Marshal(j.reader)
	if err != nil {
		return err
	}
	j.progress.Requests, j.unsaved = j.earlier+j.meter.Requests(), time.Time{}
	return j.Out.Commit(spool.Checkpoint{Progress: j.progress, Cursor: cursor})
}

func (j *Job) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(hubspot.WithMeter(ctx, &j.meter))
	defer cancel()
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	defer j.expect(0)

	replies := make(chan reply, maxCalls)
	open := 0
	start := func(budget hubspot.Budget) {
		call := j.reader.take(budget)
		open++
		go func() {
			apply, err := call(hubspot.Prepaid(ctx))
			replies <- reply{apply, err}
		}()
	}
	token := func(budget hubspot.Budget) <-chan struct{} {
		if open < maxCalls && j.working() && j.reader.wants(budget) {
			return j.Client.Ready(budget)
		}
		return nil
	}

	for !j.progress.Done {
		done, err := j.advance(open)
		if err != nil {
			return err
		}
		if j.progress.Done = done; done || open == 0 && !j.working() {
			return j.commit()
		}
		select {
		case <-token(hubspot.General):
			start(hubspot.General)
		case <-token(hubspot.Search):
			start(hubspot.Search)
		case <-token(hubspot.Associations):
			start(hubspot.Associations)
		case <-look.C:
		case <-ctx.Done():
			return errors.Join(ctx.Err(), j.commit())
		case r := <-replies:
			open--
			if r.err != nil {
				return errors.Join(r.err, j.commit())
			}
			if err := r.apply(); err != nil {
				return err // not committed: the rows may be half written
			}
			j.Alive(j.progress)
			j.unsaved = cmp.Or(j.unsaved, time.Now())
		}
		if !j.unsaved.IsZero() && time.Since(j.unsaved) >= cmp.Or(j.pace, checkpointEvery) {
			if err := j.commit(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Job) working() bool { return time.Now().Before(j.Until) || j.reader.midway() }

func (j *Job) advance(open int) (done bool, err error) {
	idle := func() bool {
		return open == 0 && !j.reader.wants(hubspot.General) && !j.reader.wants(hubspot.Search) && !j.reader.wants(hubspot.Associations)
	}
	done, err = j.reader.advance(idle())
	if j.crowd = j.Crowd.glimpse(); !done && idle() {
		j.Alive(j.progress)
	}
	return done, err
}
