package plan

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/layout/fivetran"
)

// followVanished adds, for each table of the fivetran layout that holds records, the source that settles those which have gone.
func (p *planner) followVanished(ctx context.Context) error {
	for _, live := range p.plan.Sources {
		if live.Objects == nil || live.Objects.IDsOnly || live.Error != "" {
			continue
		}
		feeds := p.plan.fivetran(p.past.columns).Vanished(*live.Objects)
		if len(feeds) == 0 || !p.past[feeds[0].Table.ID].Exists {
			continue
		}
		expected, err := p.expected(ctx, feeds, live.Objects.Since == 0)
		if err != nil {
			return err
		}
		source := Source{Key: "vanished_" + live.Objects.Type.ID, Label: "vanished " + live.Label, Objects: live.Objects, Follows: live.Key, Vanished: true}
		p.plan.Sources, p.plan.known[source.Key] = append(p.plan.Sources, source), &extract.Known{Live: expected}
		for _, feed := range feeds {
			t := p.table(feed.Table.ID)
			t.Sources = append(t.Sources, source.Key)
		}
	}
	return nil
}

// expected returns the ids to ask after if they are not seen: the live ones,
// those whose end has not reached every table, and in a full read the archived
// ones, which may have been deleted since. Rows that Fivetran flagged stay as they are.
func (p *planner) expected(ctx context.Context, feeds []layout.Feed[*hubspot.Record], full bool) (ids []int64, err error) {
	records, cursor := *feeds[0].Table, p.plan.Started
	for _, feed := range feeds {
		if read := p.past[feed.Table.ID].ReadStarted; !read.IsZero() && read.Before(cursor) {
			cursor = read
		}
	}
	have, err := p.Warehouse.ColumnNames(ctx, records.ID)
	if err != nil {
		return nil, err
	}
	var (
		id                 int64
		deleted, isDeleted sql.NullBool
		synced, archived   sql.Null[time.Time]
	)
	columns, into := []string{records.Key[0]}, []any{&id}
	// An adopted table may lack any of these, and Fivetran may have set just one of the flags.
	optional := map[string]any{fivetran.Deleted: &deleted, "is_deleted": &isDeleted, fivetran.Synced: &synced, fivetran.ArchivedAt: &archived}
	for _, name := range records.ColumnNames() {
		if field, ok := optional[name]; ok && slices.Contains(have, name) {
			columns, into = append(columns, name), append(into, field)
		}
	}
	written := slices.Contains(have, fivetran.ArchivedAt) // by a run, and not just adopted
	err = p.Warehouse.Scan(ctx, records, "", columns, func(rows *sql.Rows) error {
		err := rows.Scan(into...)
		if !deleted.Bool && !isDeleted.Bool || written && synced.V.After(cursor) || full && archived.Valid {
			ids = append(ids, id)
		}
		return err
	})
	return ids, err
}
