package extract

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/spool"
)

// ReadVanished finds out what has become of each expected id that the finished
// source in the folder records has not seen. It gives emit the record as it is
// in the recycle bin, or as it is if it lives after all, or else a Gone one.
func (s Objects) ReadVanished(ctx context.Context, job *Job, records spool.Folder, expected []int64, emit func(*hubspot.Record) error) error {
	r := &vanishedReader{source: s, job: job, emit: emit, selection: hubspot.NewSelection(s.Properties, s.History)}
	if job.Out.Position == 0 {
		parts, err := (&spool.Manifest{Folder: records}).CatchUp(liveIDs.ID)
		if err != nil {
			return err
		}
		unseen := setOf(expected)
		if err := visitIDs(records, parts, func(id int64) { delete(unseen, id) }); err != nil {
			return err
		}
		r.Unseen.add(slices.Sorted(maps.Keys(unseen))...)
	}
	if err := job.resume(r); err != nil {
		return err
	}
	return job.run(ctx)
}

// withoutBin are the types whose archived records HubSpot may refuse to give. For any other, a refusal must not pass for a deletion.
var withoutBin = []string{"meetings", "communications"}

// vanishedReader looks among the archived records first, so that one which is restored meanwhile is found.
type vanishedReader struct {
	Unseen   backlog[int64] `json:"unseen"`
	NotInBin backlog[int64] `json:"not_in_bin"`

	source    Objects
	job       *Job
	emit      func(*hubspot.Record) error
	selection *hubspot.Selection
}

func (r *vanishedReader) advance(idle bool) (bool, error) { return idle, nil }

func (r *vanishedReader) midway() bool { return false }

func (r *vanishedReader) wants(budget hubspot.Budget) bool {
	return budget == hubspot.General && (len(r.Unseen.waiting) > 0 || r.Unseen.empty() && len(r.NotInBin.waiting) > 0)
}

func (r *vanishedReader) take(hubspot.Budget) call {
	inBin, from, selection := len(r.Unseen.waiting) > 0, &r.NotInBin, r.selection
	if inBin {
		from, selection = &r.Unseen, selection.Archived()
	}
	ids, finish := from.take(r.source.batchSize(r.job.Client))
	return func(ctx context.Context) (func() error, error) {
		records, err := r.job.Client.BatchRead(ctx, r.source.Type.ID, ids, selection)
		return func() error {
			finish()
			for _, id := range ids {
				record := &hubspot.Record{ID: id, Gone: true}
				if i := slices.IndexFunc(records, func(r hubspot.Record) bool { return r.ID == id }); i >= 0 {
					if record = &records[i]; inBin && record.ArchivedAt.IsZero() {
						record.ArchivedAt = r.job.Client.Now()
					}
				} else if inBin {
					r.NotInBin.add(id)
					continue
				}
				r.job.progress.Records++
				if err := r.emit(record); err != nil {
					return err
				}
			}
			return nil
		}, unless(err, inBin && hubspot.Status(err) == http.StatusBadRequest && slices.Contains(withoutBin, r.source.Type.Name))
	}
}
