// Package layout says how what is read from HubSpot becomes rows. Each
// sub-package is one arrangement of tables.
package layout

import (
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

// Layout names the tables that each kind of source feeds.
type Layout interface {
	Objects(extract.Objects) []Feed[*hubspot.Record]
	Links(extract.Pair) []Feed[*hubspot.Link]
	LinkTypes(extract.Pair) []Feed[*hubspot.LinkType]
	Events(extract.Events) []Feed[*hubspot.Event]
}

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

// Sink returns a function that writes an item to every feed's part in out.
func Sink[T any](out *spool.Output, feeds []Feed[T]) func(T) error {
	return func(item T) error {
		for _, feed := range feeds {
			if feed.Widen != nil && feed.Widen(item) {
				if err := out.Widen(feed.Table); err != nil {
					return err
				}
			}
			rows, err := out.Rows(feed.Table)
			if err != nil {
				return err
			}
			if feed.Write(rows, item); rows.Err() != nil {
				return rows.Err()
			}
		}
		return nil
	}
}
