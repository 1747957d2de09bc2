package report

import (
	"cmp"
	"slices"

	"github.com/hubweave/hubweave/pkg/spool"
)

func inventories(root spool.Folder) spool.Folder { return root.State().In("tables") }

// Tables returns a sync's tables as they stand. Unlike a run's, they keep their rows and age through a failure.
func Tables(root spool.Folder, sync string) ([]Table, error) {
	tables, err := orZero(spool.Get[[]Table](inventories(root), sync+".json"))
	if tables != nil || err != nil {
		return tables, err
	}
	latest, err := History(root, sync, 1) // a state folder may have runs and no such list
	if len(latest) == 0 {
		return nil, err
	}
	return latest[0].Tables, nil
}

func (r Run) updateTables(root spool.Folder) error {
	if len(r.Tables) == 0 {
		return nil // it has not come as far as any
	}
	before, err := Tables(root, r.Sync)
	if err != nil {
		return err
	}
	tables := slices.Clone(r.Tables)
	for i, t := range tables {
		if at := slices.IndexFunc(before, func(b Table) bool { return b.Schema == t.Schema && b.Name == t.Name }); at >= 0 {
			tables[i].Rows = cmp.Or(t.Rows, before[at].Rows)
		}
	}
	return spool.Put(inventories(root), r.Sync+".json", tables)
}
