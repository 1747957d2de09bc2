package extract

import (
	"math"
	"time"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// unknown is the Expected of a range that search has not counted.
const unknown = -1

// idRange is the ids from From up to but not including Before. The last range
// has no end, and its Before is zero.
type idRange struct {
	From   int64 `json:"from,omitzero"`
	Before int64 `json:"before,omitzero"`
	// Next is the lowest id not yet read. After replaces it where cursors are opaque.
	Next  int64  `json:"next,omitzero"`
	After string `json:"after,omitzero"`
	// Read counts the records found, and Expected those in the search index.
	Read     int  `json:"read,omitzero"`
	Expected int  `json:"expected,omitzero"`
	Done     bool `json:"done,omitzero"`
	// Searched says that part of the range was read from the index.
	Searched bool `json:"searched,omitzero"`
	// Disputed says that the index has contradicted itself, or a listing.
	Disputed bool `json:"disputed,omitzero"`
	// Young says that the range has new records, which the index may lack.
	Young bool `json:"young,omitzero"`
	// Again marks a range that is being listed to settle a dispute.
	Again bool `json:"again,omitzero"`

	busy, splitting bool
}

// indexLag is how far the search index is taken to trail, at worst.
const indexLag = time.Hour

// minSplit is the fewest records worth dividing between two readers.
const minSplit = 3 * hubspot.MaxPage

func (g *idRange) open() bool       { return g.Before == 0 }
func (g *idRange) unfinished() bool { return !g.Done }
func (g *idRange) free() bool       { return !g.Done && !g.busy }
func (g *idRange) searchable() bool { return g.free() && g.indexed() && g.left() > hubspot.MaxPage }
func (g *idRange) splittable() bool { return !g.Done && !g.splitting && g.left() > minSplit }

// indexed reports whether the index is expected to hold all of the range.
func (g *idRange) indexed() bool { return !g.open() && !g.Young && !g.Again }

// skipped reports whether listing found too few records for deletions to be the likely cause.
func (g *idRange) skipped() bool { return !g.Searched && g.Read < g.Expected*3/4 }

func (g *idRange) left() int {
	if g.Expected == unknown {
		return math.MaxInt
	}
	return g.Expected - g.Read
}

// doubtful reports whether the index may have hidden a record of the range.
func (g *idRange) doubtful() bool { return g.Searched && (g.Disputed || g.Read != g.Expected) }

// longest returns the range with the most records left among those that
// qualify. Serving it first makes the ranges end together.
func (r *objectReader) longest(qualifies func(*idRange) bool) *idRange {
	var best *idRange
	for _, g := range r.Ranges {
		if qualifies(g) && (best == nil || g.left() > best.left()) {
			best = g
		}
	}
	return best
}

// left counts the records that are known to be still ahead.
func (r *objectReader) left() (n int64) {
	for _, g := range r.Ranges {
		if !g.Done && g.Expected != unknown {
			n += int64(max(g.left(), 0))
		}
	}
	return n
}

func (r *objectReader) unfinished() int {
	n := 0
	for _, g := range r.Ranges {
		if !g.Done {
			n++
		}
	}
	return n
}

// consume moves a range past records that ascend from its cursor. A split may
// have moved the range's end since they were asked for.
func (r *objectReader) consume(g *idRange, records []hubspot.Record, whole func(*hubspot.Record) bool) error {
	for i := range records {
		record := &records[i]
		if !g.open() && record.ID >= g.Before {
			g.Done = true
			break
		}
		g.Read++
		g.Next = record.ID + 1
		if err := r.found(record, whole(record)); err != nil {
			return err
		}
	}
	g.Done = g.Done || !g.open() && g.Next >= g.Before
	return nil
}

func (r *objectReader) anyYoung(records []hubspot.Record) bool {
	indexed := r.job.Client.Now().Add(-indexLag)
	for i := range records {
		if records[i].CreatedAt.After(indexed) {
			return true
		}
	}
	return false
}

// ascend reports whether the records' ids rise, starting no lower than from.
func ascend(records []hubspot.Record, from int64) bool {
	for i := range records {
		if records[i].ID < from {
			return false
		}
		from = records[i].ID + 1
	}
	return true
}
