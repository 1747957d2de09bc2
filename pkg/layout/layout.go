// Package layout says how what is read from HubSpot becomes rows. Each
// sub-package is one arrangement of tables.
package layout

import (
	"fmt"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/permanent"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

// Layout names the tables that each kind of source feeds.
type Layout interface {
	Objects(extract.Objects) []Feed[*hubspot.Record]
	Links(extract.Pair) []Feed[*hubspot.Link]
	LinkTypes(extract.Pair) []Feed[*hubspot.LinkType]
	Events(extract.Events) []Feed[*hubspot.Event]
	Items(extract.Lookup) []Feed[*hubspot.Item]
}

// Several is the tables of some layouts together.
type Several []Layout

func gather[S, T any](layouts Several, feeds func(Layout, S) []Feed[T], source S) (all []Feed[T]) {
	for _, l := range layouts {
		all = append(all, feeds(l, source)...)
	}
	return all
}

// Objects implements Layout.
func (s Several) Objects(o extract.Objects) []Feed[*hubspot.Record] {
	return gather(s, Layout.Objects, o)
}

// Links implements Layout.
func (s Several) Links(p extract.Pair) []Feed[*hubspot.Link] { return gather(s, Layout.Links, p) }

// LinkTypes implements Layout.
func (s Several) LinkTypes(p extract.Pair) []Feed[*hubspot.LinkType] {
	return gather(s, Layout.LinkTypes, p)
}

// Events implements Layout.
func (s Several) Events(e extract.Events) []Feed[*hubspot.Event] { return gather(s, Layout.Events, e) }

// Items implements Layout.
func (s Several) Items(l extract.Lookup) []Feed[*hubspot.Item] { return gather(s, Layout.Items, l) }

// Feed is one source's share of one table.
type Feed[T any] struct {
	Table *table.Table
	// Shared says that the table holds the rows of every source of this kind.
	Shared bool
	// Widen is set where columns are learnt from the data. It adds to Table
	// those that the item needs, and reports whether there were any.
	Widen func(T) bool
	// Write adds the item's rows.
	Write func(*table.Writer, T)
}

// Sink returns a function that writes an item to every feed's part in out. An
// item that a table cannot hold fails that table, and the others go on.
func Sink[T fmt.Stringer](out *spool.Output, feeds []Feed[T]) func(T) error {
	return func(item T) error {
		for i := range feeds {
			feed := &feeds[i]
			if out.Failed(feed.Table.ID) {
				continue
			}
			if err := feed.write(out, item); err != nil {
				if !permanent.Is(err) {
					return err
				}
				out.Fail(feed.Table.ID, fmt.Sprintf("%s: %v", item, err))
			}
		}
		return nil
	}
}

func (f *Feed[T]) write(out *spool.Output, item T) error {
	if f.Widen != nil && f.Widen(item) {
		if err := out.Widen(f.Table); err != nil {
			return err
		}
	}
	rows, err := out.Rows(f.Table)
	if err != nil {
		return err
	}
	f.Write(rows, item)
	return rows.Err()
}
