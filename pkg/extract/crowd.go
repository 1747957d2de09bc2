package extract

import "sync/atomic"

// Crowd counts the records that all jobs have left to find. Its zero value is ready.
//
// Each split of a range costs part of a request. So a type gets ranges in
// proportion to its part of that count, and all types end together, where
// otherwise each small one would be split ever finer to end early.
type Crowd struct {
	left atomic.Int64
	// searches counts the searches for changes that are due. They go before any
	// count, since batch reads follow them and can overlap with the counts.
	searches atomic.Int64
}

// glimpse is a crowd at one moment. A reader goes by one, so that a call which it has wanted is still due when its token comes.
type glimpse struct{ left, searches int64 }

func (c *Crowd) glimpse() glimpse { return glimpse{c.left.Load(), c.searches.Load()} }

// expect tells the crowd how many records the job has left.
func (j *Job) expect(left int64) {
	j.Crowd.left.Add(left - j.left)
	j.left = left
}

// rangesAllowed is the job's share of the calls that keep the budgets busy.
func (j *Job) rangesAllowed() int {
	return 2 + int(maxCalls*j.left/max(j.crowd.left, 1))
}
