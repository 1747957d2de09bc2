package verify

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout/dataout"
	"github.com/hubweave/hubweave/pkg/plan"
)

const (
	// slack allows for HubSpot's clocks, and for a write that took a moment to show.
	slack = 5 * time.Second
	// chunkSize is how many records one query of a table fetches.
	chunkSize = 500
	// mergedProperty is read even if it is not selected, since a merge explains much.
	mergedProperty = "hs_merged_object_ids"
)

// comparison compares one object type.
type comparison struct {
	*verifier
	judge
	// tables are those that hold the type, with the table of records first.
	tables    []string
	selection *hubspot.Selection

	mu     sync.Mutex
	result Type
}

// newComparison fails with the reason why a type cannot be compared.
func (v *verifier) newComparison(source plan.Source) (*comparison, error) {
	if source.Error != "" {
		return nil, errors.New(source.Error)
	}
	objects := source.Objects
	c := &comparison{verifier: v, judge: judge{kind: objects.Type, together: true,
		selected: setOf(objects.Properties), calculated: setOf(objects.Calculated), synced: map[string]bool{}}}
	fresh := v.published[dataout.Records].ReadStarted
	readInFull := fresh
	for _, table := range []string{dataout.Records, dataout.Values, dataout.History} {
		full, holds := source.LastFullRead(v.published[table])
		if table == dataout.History && (!holds || !objects.History) {
			continue
		}
		if !holds {
			return nil, fmt.Errorf("no run has left it in %s; run the sync", table)
		}
		started := v.published[table].ReadStarted
		c.tables, c.together = append(c.tables, table), c.together && started.Equal(fresh)
		fresh, readInFull = earlier(fresh, started), earlier(readInFull, full)
	}
	_, holds := source.LastFullRead(v.published[dataout.SyncIDs])
	c.hasIDs = holds && c.together && v.published[dataout.SyncIDs].ReadStarted.Equal(fresh)
	c.hasHistory = slices.Contains(c.tables, dataout.History)
	c.cutoff, c.fullCutoff = fresh.Add(-slack), readInFull.Add(-slack)
	c.selection = hubspot.NewSelection(append(slices.Clone(objects.Properties), mergedProperty), c.hasHistory)
	c.result = Type{Name: source.Label, FreshAsOf: fresh, SinceRun: map[Kind]int64{}}
	return c, nil
}

func (c *comparison) run(ctx context.Context) error {
	ids, err := c.choose(ctx)
	if err != nil {
		return err
	}
	for _, table := range c.tables[1:] {
		names, err := c.store.names(ctx, table, c.kind.ID)
		if err != nil {
			return err
		}
		for _, name := range names {
			c.synced[name] = true
		}
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for chunk := range slices.Chunk(ids, chunkSize) {
		if c.chunks.Acquire(groupCtx, 1) != nil {
			break
		}
		group.Go(func() error {
			defer c.chunks.Release(1)
			return c.compare(groupCtx, chunk, len(ids))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// choose returns the ids to compare, ascending: a sample or all, and any that is in doubt.
func (c *comparison) choose(ctx context.Context) ([]int64, error) {
	var held, chosen []int64
	for _, table := range c.tables {
		ids, err := c.store.ids(ctx, table, c.kind.ID)
		if err != nil {
			return nil, err
		}
		if first, _ := slices.BinarySearch(ids, 1); first > 0 { // NULL, or no id that HubSpot gives
			c.result.add([]Difference{{Kind: ExtraRow, Table: table, ID: ids[0]}})
			ids = ids[first:]
		}
		if table == dataout.Records {
			held = ids
		}
		chosen = append(chosen, without(ids, held)...)
		if !c.All {
			repeated, err := c.store.repeated(ctx, table, c.kind.ID)
			if err != nil {
				return nil, err
			}
			// Revisions can share a time, so there may be many.
			chosen = append(chosen, sample(repeated, max(c.Sample, chunkSize))...)
		}
	}
	c.result.Warehouse, c.result.HubSpot = int64(len(held)), int64(len(held))
	unmatched, err := census{c.HubSpot, c.kind}.unmatched(ctx, held, c.All)
	if !c.All {
		held = sample(held, c.Sample)
	}
	chosen = slices.Concat(chosen, unmatched, held)
	slices.Sort(chosen)
	first, _ := slices.BinarySearch(chosen, 1)
	return slices.Compact(chosen[first:]), err
}

// sample picks up to n ids at random, and reorders the rest.
func sample(ids []int64, n int) []int64 {
	rand.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids[:min(n, len(ids))]
}

// compare reads some of the chosen ids from both sides, and judges each.
func (c *comparison) compare(ctx context.Context, ids []int64, total int) error {
	tables := c.tables
	if c.hasIDs {
		tables = append(slices.Clone(tables), dataout.SyncIDs)
	}
	var rows []stored
	fates := make([]fate, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		rows, err = c.store.load(ctx, tables, c.kind.ID, ids)
		return err
	})
	size := c.HubSpot.PageSize(hubspot.MaxPage)
	if c.hasHistory {
		size = c.HubSpot.PageSize(hubspot.MaxHistoryPage)
	}
	for from := 0; from < len(ids); from += size {
		to := min(from+size, len(ids))
		group.Go(func() error { return c.read(ctx, ids[from:to], fates[from:to]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	for i, id := range ids {
		c.result.add(c.differences(id, &rows[i], fates[i]))
		switch live, held := fates[i].record != nil, rows[i].rows > 0; {
		case live && !held:
			c.result.HubSpot++
		case held && !live:
			c.result.HubSpot--
		}
	}
	c.result.Compared += int64(len(ids))
	c.Progress(c.result.Name, c.result.Compared, int64(total))
	return nil
}

// read fills in what has become of each of one batch of ascending ids.
func (c *comparison) read(ctx context.Context, ids []int64, fates []fate) error {
	set := func(id int64, f fate) {
		if i, ok := slices.BinarySearch(ids, id); ok && fates[i].record == nil {
			fates[i] = f
		}
	}
	records, err := c.HubSpot.BatchRead(ctx, c.kind.ID, ids, c.selection)
	if err != nil {
		return err
	}
	for i := range records {
		set(records[i].ID, fate{record: &records[i]})
		for _, id := range records[i].MergedIDs() {
			set(id, fate{gone: Merged, by: records[i].UpdatedAt})
		}
	}
	var absent []int64
	for i, id := range ids {
		if fates[i] == (fate{}) {
			absent, fates[i].gone = append(absent, id), Deleted
		}
	}
	binned, err := c.HubSpot.BatchRead(ctx, c.kind.ID, absent, c.selection.IDs().Archived())
	if hubspot.Refused(err) { // some types have no recycle bin
		return nil
	}
	for _, record := range binned {
		set(record.ID, fate{gone: Archived, by: record.ArchivedAt})
	}
	return err
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
