package extract

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Known is what earlier runs have learnt of a type.
type Known struct {
	// Live holds the ids that were live, ascending.
	Live []int64 `json:"live"`
	// Again holds the ids whose last reading has not reached every table.
	Again []int64 `json:"again,omitempty"`
}

// The streams of the ids that a batch read has found, and has not.
var foundIDs, goneIDs = idStream("found"), idStream("gone")

// ReadChanges gives emit each record that is new or has changed since s.Since,
// and a Gone one for each known id that is no longer live.
func (s Objects) ReadChanges(ctx context.Context, job *Job, known Known, emit func(*hubspot.Record) error) error {
	r := &changeReader{source: s, job: job, known: known, emit: emit, selection: hubspot.NewSelection(s.Properties, s.History),
		cursors: cursorSet{}, fate: map[int64]fate{}, Indexed: unknown}
	job.pace = time.Second // changes take seconds, and their loading should overlap with that
	r.Searches.add(span{})
	r.Newest.add(r.past(0))
	if err := job.resume(r); err != nil {
		return err
	}
	for _, id := range r.Unread.waiting {
		r.fate[id] = asked
	}
	if err := errors.Join(job.eachID(foundIDs, func(id int64) { r.fate[id] = found }), job.eachID(goneIDs, func(id int64) { r.fate[id] = gone })); err != nil {
		return err
	}
	r.updateLive()
	defer r.queue(0)
	return job.run(ctx)
}

// changeReader brings what is known of a type up to date. Search, lists and
// counts only raise doubts about ids. A batch read settles each: the record
// comes back, or it is gone.
type changeReader struct {
	Stage    stage           `json:"stage"`
	Searches backlog[span]   `json:"searches"` // for changes
	Newest   backlog[string] `json:"newest"`   // the cursor past the known ids, where the index lags most
	Unread   backlog[int64]  `json:"unread"`
	// Repeated counts how many of the ids to read again have been asked for.
	Repeated int `json:"repeated"`
	// NoSearch makes the reader list every id, and read every record.
	NoSearch bool `json:"no_search"`

	// The rest is for finding deletions.
	Indexed  int             `json:"indexed"` // the index's count up to the highest known id
	Bin      backlog[string] `json:"bin"`
	BinPages int             `json:"bin_pages"` // that are still worth a request
	Doubts   backlog[span]   `json:"doubts"`

	source    Objects
	job       *Job
	known     Known
	emit      func(*hubspot.Record) error
	selection *hubspot.Selection
	cursors   cursorSet
	fate      map[int64]fate
	highest   int64   // of the ids asked for
	live      []int64 // as far as is known, ascending
	counting  bool
	queued    int64 // searches, as the Crowd has it
	// arrivals holds the records past the known ids if one page has listed them all, so that search need not.
	arrivals []hubspot.Record
}

type stage string

const (
	finding   stage = ""
	listing   stage = "listing"
	rummaging stage = "rummaging" // in the recycle bin
	comparing stage = "comparing"
)

// fate is how far an id has been settled.
type fate int8

const (
	unasked fate = iota
	asked
	found
	gone
)

// span is the ids from From up to but not including Before, which is zero where there is no end.
type span struct {
	From   int64 `json:"from,omitzero"`
	Before int64 `json:"before,omitzero"`
	// Indexed is how many of them search counts.
	Indexed int `json:"indexed,omitzero"`
}

func (s span) of(ascending []int64) []int64 {
	from, _ := slices.BinarySearch(ascending, s.From)
	if s.Before == 0 {
		return ascending[from:]
	}
	before, _ := slices.BinarySearch(ascending, s.Before)
	return ascending[from:before]
}

// end is one more than the highest known id.
func (r *changeReader) end() int64 {
	if n := len(r.known.Live); n > 0 {
		return r.known.Live[n-1] + 1
	}
	return 1
}

// past is the list cursor that follows an id and all known ones.
func (r *changeReader) past(id int64) string { return strconv.FormatInt(max(id+1, r.end()), 10) }

func (r *changeReader) ask(ids ...int64) {
	for _, id := range ids {
		if r.fate[id] == unasked {
			r.fate[id], r.highest = asked, max(r.highest, id)
			r.Unread.add(id)
		}
	}
}

func (r *changeReader) askAbout(records []hubspot.Record) {
	for i := range records {
		r.ask(records[i].ID)
	}
}

func (r *changeReader) isKnown(id int64) bool {
	_, ok := slices.BinarySearch(r.known.Live, id)
	return ok
}

func (r *changeReader) midway() bool { return false }

func (r *changeReader) wants(budget hubspot.Budget) bool { return r.due(budget) != nil }

func (r *changeReader) take(budget hubspot.Budget) call { return r.due(budget)() }

func (r *changeReader) due(budget hubspot.Budget) func() call {
	unread := len(r.Unread.waiting)
	switch general, search := budget == hubspot.General, budget == hubspot.Search && unread < maxUnread; {
	case general && unread >= r.source.batchSize(r.job.Client):
		return r.batchRead
	case general && len(r.Newest.waiting) > 0:
		return r.listNewest
	case general && len(r.Bin.waiting) > 0:
		return r.listBin
	case general && unread > 0 && r.Searches.empty() && r.Doubts.empty(): // or it waits to be filled
		return r.batchRead
	case search && len(r.Searches.waiting) > 0:
		return r.searchChanges
	case search && r.Indexed == unknown && !r.counting && !r.NoSearch && r.job.crowd.searches == 0:
		return r.count
	case search && len(r.Doubts.waiting) > 0:
		return r.examine
	}
	return nil
}

func (r *changeReader) advance(idle bool) (bool, error) {
	r.queue(len(r.Searches.waiting))
	if r.repeat() || !idle || r.Indexed == unknown && !r.NoSearch {
		return false, nil
	}
	switch {
	case r.Stage == finding && r.NoSearch:
		r.Stage, r.Repeated = listing, 0
		r.Newest.add("")
		return false, nil
	case r.Stage == finding:
		r.startRummaging()
		return r.advance(r.Bin.empty())
	case r.Stage == rummaging:
		r.Stage = comparing
		r.updateLive()
		err := r.compare(span{Before: r.end(), Indexed: r.Indexed})
		return r.Doubts.empty() && r.Unread.empty(), err
	}
	return true, nil
}

func (r *changeReader) queue(searches int) {
	r.job.Crowd.searches.Add(int64(searches) - r.queued)
	r.queued = int64(searches)
}

// repeat asks for more of the ids that are read whether they have changed or not, and reports whether there were any.
func (r *changeReader) repeat() bool {
	ids, before := r.known.Again, r.Repeated
	if r.Stage == listing {
		ids = r.known.Live
	}
	for ; r.Repeated < len(ids) && len(r.Unread.waiting) < maxUnread/2; r.Repeated++ {
		r.ask(ids[r.Repeated])
	}
	return r.Repeated > before
}

// search makes a call that the reader can do without, until it has begun to compare.
func (r *changeReader) search(q hubspot.Query, finish func(), apply func(hubspot.Page) error) call {
	dispensable := r.Stage == finding
	return func(ctx context.Context) (func() error, error) {
		page, err := r.job.Client.Search(ctx, r.source.Type, q, nil)
		disordered := err == nil && !ascend(page.Records, q.FromID)
		if disordered {
			err = errors.New("search does not sort by id; use `mode: snapshot`")
		}
		return func() error {
			if finish(); err != nil {
				r.NoSearch = true
				return nil
			}
			return apply(page)
		}, unless(err, dispensable && (disordered || hubspot.Refused(err)))
	}
}

// searchChanges pages by id, since any number of records can share a time. The
// window has no end, so that an edit during the run takes no record out of it.
func (r *changeReader) searchChanges() call {
	spans, finish := r.Searches.take(1)
	s := spans[0]
	q := hubspot.Query{FromID: s.From, BeforeID: s.Before, ModifiedFrom: time.UnixMilli(r.source.Since)}
	return r.search(q, finish, func(page hubspot.Page) error {
		r.askAbout(page.Records)
		if page.Next == "" || len(page.Records) == 0 {
			return nil
		}
		// The rest is cut where the known ids suggest, into pieces of about a page.
		s.From = page.Records[len(page.Records)-1].ID + 1
		ids, left := s.of(r.known.Live), page.Total-len(page.Records)
		if s.Before == 0 && len(r.arrivals) > 0 {
			if s.Before, left = r.arrivals[0].ID, left-len(r.arrivals); s.From >= s.Before {
				return nil
			}
		}
		pieces := min((left+changesPerPiece-1)/changesPerPiece, len(ids), maxPieces)
		for i := 1; i < pieces && left > hubspot.MaxSearchPage; i++ {
			mark := ids[len(ids)*i/pieces]
			r.Searches.add(span{From: s.From, Before: mark})
			s.From = mark
		}
		r.Searches.add(s)
		return nil
	})
}

// changesPerPiece leaves room in a page for an uneven spread.
const changesPerPiece = hubspot.MaxSearchPage * 9 / 10

// listNewest finds new records before the index has them. Where a made-up cursor does not work, search alone must do.
func (r *changeReader) listNewest() call {
	cursors, finish := r.Newest.take(1)
	after, whole := cursors[0], r.Stage == listing
	return func(ctx context.Context) (func() error, error) {
		page, err := r.job.Client.List(ctx, r.source.Type.ID, after, hubspot.MaxPage, nil)
		return func() error {
			finish()
			from, _ := strconv.ParseInt(after, 10, 64)
			if !whole && !pagedByID(page, from) {
				return nil
			}
			r.askAbout(page.Records)
			switch {
			case page.Next == "" && !whole && from == r.end():
				r.arrivals = page.Records
			case page.Next == "":
			case whole:
				r.Newest.add(page.Next)
				return r.cursors.add(page.Next)
			default: // after an import, search finds the bulk faster
				next, _ := strconv.ParseInt(page.Next, 10, 64)
				r.Newest.add(r.past(max(r.highest, next-1)))
			}
			return nil
		}, unless(err, !whole && hubspot.Refused(err))
	}
}

func (r *changeReader) batchRead() call {
	ids, finish := r.Unread.take(r.source.batchSize(r.job.Client))
	return func(ctx context.Context) (func() error, error) {
		records, err := r.job.Client.BatchRead(ctx, r.source.Type.ID, ids, r.selection)
		return func() error {
			finish()
			return r.settle(ids, records)
		}, err
	}
}

// settle goes by each id's own absence, since an id that was merged away is answered with the survivor.
func (r *changeReader) settle(ids []int64, records []hubspot.Record) error {
	missing := setOf(ids)
	for i := range records {
		record := &records[i]
		if !missing[record.ID] {
			if !r.isKnown(record.ID) {
				r.ask(record.ID)
			}
			continue
		}
		delete(missing, record.ID)
		r.fate[record.ID] = found
		r.job.progress.Records++
		if err := errors.Join(r.job.writeID(foundIDs, record.ID), r.job.writeID(liveIDs, record.ID), r.emit(record)); err != nil {
			return err
		}
		if r.Stage == finding { // this saves looking for them
			r.ask(slices.DeleteFunc(record.MergedIDs(), func(id int64) bool { return !r.isKnown(id) })...)
		}
	}
	for id := range missing {
		r.fate[id] = gone
		if err := errors.Join(r.job.writeID(goneIDs, id), r.emit(&hubspot.Record{ID: id, Gone: true})); err != nil {
			return err
		}
	}
	return nil
}
