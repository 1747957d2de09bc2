package extract

import (
	"context"
	"errors"
	"slices"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/spool"
)

// Pair is the source of the links from one object type to another.
type Pair struct {
	From  hubspot.ObjectType `json:"from"`
	To    hubspot.ObjectType `json:"to"`
	Types []hubspot.LinkType `json:"types"`
}

// Read gives each link to emit once. It follows the manifest of the From
// type's source, in the folder records, while that is still being read.
func (s Pair) Read(ctx context.Context, job *Job, records spool.Folder, emit func(*hubspot.Link) error) error {
	r := &pairReader{source: s, job: job, emit: emit}
	err := job.resume(r)
	if err != nil {
		return err
	}
	if r.records, err = spool.Follow(records, r.Position); err != nil {
		return err
	}
	return job.run(ctx)
}

type pairReader struct {
	Position int                         `json:"position"` // in the records' manifest
	Inputs   backlog[hubspot.LinkCursor] `json:"inputs"`
	// Suspects are halves of refused batches. One dead id can spoil a batch.
	Suspects backlog[[]hubspot.LinkCursor] `json:"suspects"`

	source  Pair
	job     *Job
	emit    func(*hubspot.Link) error
	records *spool.Manifest
}

func (r *pairReader) advance(idle bool) (bool, error) {
	for len(r.Inputs.waiting) < hubspot.MaxLinkInputs {
		more, err := r.records.Next()
		if err != nil {
			return false, err
		}
		if !more {
			break
		}
		if err := visitIDs(r.records.Folder, r.records.Parts(liveIDs.ID), func(id int64) { r.Inputs.add(hubspot.LinkCursor{ID: id}) }); err != nil {
			return false, err
		}
		r.Position = r.records.Position
		r.job.progress.Total = max(r.records.Last.Total, r.records.Last.Records)
	}
	return idle && r.records.Last.Done && len(r.Inputs.waiting) == 0, nil
}

func (r *pairReader) midway() bool { return false }

func (r *pairReader) wants(budget hubspot.Budget) bool {
	waiting := len(r.Inputs.waiting)
	return budget == hubspot.Associations &&
		(len(r.Suspects.waiting) > 0 || waiting >= hubspot.MaxLinkInputs || waiting > 0 && r.records.Last.NearlyDone())
}

func (r *pairReader) take(hubspot.Budget) call {
	if len(r.Suspects.waiting) > 0 {
		batches, finish := r.Suspects.take(1)
		return r.read(batches[0], finish)
	}
	return r.read(r.Inputs.take(hubspot.MaxLinkInputs))
}

func (r *pairReader) read(inputs []hubspot.LinkCursor, finish func()) call {
	return func(ctx context.Context) (func() error, error) {
		links, more, err := r.job.Client.Links(ctx, r.source.From.ID, r.source.To.ID, inputs)
		if hubspot.Refused(err) && len(inputs) > 1 {
			return func() error {
				finish()
				// Halves go first, so that a refusal of every id is soon seen for what it is.
				r.Suspects.waiting = slices.Insert(r.Suspects.waiting, 0, inputs[:len(inputs)/2], inputs[len(inputs)/2:])
				return nil
			}, nil
		}
		if hubspot.Refused(err) {
			err = r.unlessGone(ctx, inputs[0].ID, err)
		}
		return func() error {
			finish()
			r.Inputs.add(more...)
			r.job.progress.Records += int64(len(inputs) - len(more))
			for i := range links {
				if err := r.emit(&links[i]); err != nil {
					return err
				}
			}
			return nil
		}, err
	}
}

// unlessGone drops the refusal to read a record's links if the record no longer exists.
func (r *pairReader) unlessGone(ctx context.Context, id int64, refusal error) error {
	records, err := r.job.Client.BatchRead(ctx, r.source.From.ID, []int64{id}, nil)
	if err != nil {
		return errors.Join(refusal, err)
	}
	return unless(refusal, len(records) == 0 || records[0].ID != id)
}
