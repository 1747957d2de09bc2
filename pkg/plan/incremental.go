package plan

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Basis is the full read of a source that later changes are applied to. With
// the time of a table's last publish, it is that table's cursor for the source.
type Basis struct {
	// Shape stands for what was read of each record.
	Shape string    `json:"shape"`
	Read  time.Time `json:"read"`
}

// lateEvents is how late HubSpot has been seen to serve an email event.
const lateEvents = 25 * time.Hour

// shape is empty for a source that is always read in full.
func (s Source) shape() string {
	switch {
	case s.Objects != nil && !s.Objects.Archived:
		names := slices.Clone(s.Objects.Properties)
		read := slices.Sorted(slices.Values(names))
		for _, property := range s.definitions {
			if _, ok := slices.BinarySearch(read, property.Name); ok { // one that is made anew has lost its values
				names = append(names, property.Name+" "+property.Created)
			}
		}
		slices.Sort(names)
		return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %v %t %t", names, s.Objects.Kinds, s.Objects.History, s.Objects.IDsOnly)))
	case s.Lookup != nil && (s.Lookup.Listing == hubspot.MarketingEmails || s.Lookup.Listing == hubspot.EmailEvents):
		return fmt.Sprint("since ", s.Lookup.Since)
	}
	return ""
}

// LastFull is when all that the run leaves in the tables had last been read in full.
func (p *Plan) LastFull() time.Time {
	oldest := p.Started
	for _, s := range p.Sources {
		if s.Basis.Shape != "" && s.Basis.Read.Before(oldest) {
			oldest = s.Basis.Read
		}
	}
	return oldest
}

// narrowToChanges has each source give only its changes, where all of its tables can take them.
func (p *planner) narrowToChanges(ctx context.Context) error {
	cursors := map[*Source]time.Time{}
	due := p.Full || p.RunID == "" // a preview needs no ids
	for i := range p.plan.Sources {
		source := &p.plan.Sources[i]
		if source.Basis = (Basis{source.shape(), p.plan.Started}); source.Basis.Shape == "" {
			source.Basis = Basis{}
		} else if basis, cursor, ok := p.cursor(*source); ok {
			cursors[source] = cursor
			// The margin keeps a run that starts a moment early from putting it off.
			due = due || p.plan.Started.Sub(basis.Read) >= p.Sync.FullEvery-p.Sync.FullEvery/100
		}
	}
	if due {
		return nil
	}
	if err := p.dropUnmergeable(ctx, cursors); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for source, cursor := range cursors {
		if p.narrowSource(source, cursor); source.Objects != nil {
			known := &extract.Known{}
			p.plan.known[source.Key] = known
			group.Go(func() error { return p.recallIDs(ctx, known, source.Objects.Type, cursor) })
		}
	}
	for _, t := range p.plan.Tables {
		if t.Merge != nil && len(t.Merge.Only) == len(t.Sources) && len(t.Sources) == len(p.past[t.Definition.ID].Sources) {
			t.Merge.Only = nil // there are no other rows, so the table need not be searched for them
		}
	}
	return group.Wait()
}

// dropUnmergeable takes the cursor from each source of a table that is not as it was published.
func (p *planner) dropUnmergeable(ctx context.Context, cursors map[*Source]time.Time) error {
	mergeable := make([]bool, len(p.plan.Tables))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, t := range p.plan.Tables {
		if slices.ContainsFunc(t.Sources, func(key string) bool { return !cursors[p.source(key)].IsZero() }) {
			group.Go(func() (err error) {
				mergeable[i], err = p.Warehouse.Mergeable(ctx, t.Definition, p.past[t.Definition.ID].Published)
				return err
			})
		}
	}
	err := group.Wait()
	for i, t := range p.plan.Tables {
		for _, key := range t.Sources {
			if !mergeable[i] {
				delete(cursors, p.source(key))
			}
		}
	}
	return err
}

// tablesOf returns the tables that a source feeds.
func (p *planner) tablesOf(source Source) (tables []*Table) {
	for i, t := range p.plan.Tables {
		if slices.Contains(t.Sources, source.Key) {
			tables = append(tables, &p.plan.Tables[i])
		}
	}
	return tables
}

// cursor returns the earliest cursor of a source's tables, if they all rest on one full read of the same shape.
func (p *planner) cursor(source Source) (basis Basis, earliest time.Time, ok bool) {
	var latest time.Time
	for _, t := range p.tablesOf(source) {
		past := p.past[t.Definition.ID]
		i := slices.IndexFunc(past.Sources, func(s memoSource) bool { return s.Key == source.Key })
		if i < 0 || past.Sources[i].Basis.Shape != source.shape() || !earliest.IsZero() && !past.Sources[i].Basis.Read.Equal(basis.Read) {
			return basis, earliest, false
		}
		if basis = past.Sources[i].Basis; earliest.IsZero() || past.ReadStarted.Before(earliest) {
			earliest = past.ReadStarted
		}
		if past.ReadStarted.After(latest) {
			latest = past.ReadStarted
		}
	}
	// A table that is ahead of the known ids may have a record that nothing would miss.
	ahead := source.Objects != nil && latest.After(p.past[p.idsTable().ID].ReadStarted)
	return basis, earliest, !earliest.IsZero() && !ahead && latest.Before(p.plan.Started)
}

func (p *planner) idsTable() table.Table { return *p.plan.idsFeed(hubspot.ObjectType{}).Table }

func (p *planner) narrowSource(source *Source, cursor time.Time) {
	source.Basis, _, _ = p.cursor(*source)
	for _, t := range p.tablesOf(*source) {
		if t.Merge == nil {
			t.Merge = &warehouse.Merge{}
		}
		if source.Objects != nil && t.Definition.Key[0] == p.idsTable().Key[0] {
			t.Merge.Only = append(t.Merge.Only, source.Objects.Type.ID)
		}
	}
	since := func(lookback time.Duration) int64 { return max(cursor.Add(-lookback).UnixMilli(), 1) }
	switch {
	case source.Objects != nil:
		source.Objects.Since = since(p.Sync.Lookback)
	case source.Lookup.Listing == hubspot.EmailEvents:
		source.Lookup.Since = max(source.Lookup.Since, since(max(p.Sync.Lookback, lateEvents)))
	default:
		source.Lookup.Since = since(p.Sync.Lookback)
	}
}

// recallIDs reads a type's known ids. Those that were written after the cursor have not reached every table.
func (p *planner) recallIDs(ctx context.Context, known *extract.Known, t hubspot.ObjectType, cursor time.Time) error {
	var (
		id      int64
		gone    bool
		written time.Time
	)
	ids := p.idsTable()
	err := p.Warehouse.Scan(ctx, ids, t.ID, ids.ColumnNames()[1:], func(rows *sql.Rows) error {
		err := rows.Scan(&id, &gone, &written)
		if !gone {
			known.Live = append(known.Live, id)
		}
		if written.After(cursor) {
			known.Again = append(known.Again, id)
		}
		return err
	})
	slices.Sort(known.Live)
	return err
}
