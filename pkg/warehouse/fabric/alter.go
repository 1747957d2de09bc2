package fabric

import (
	"fmt"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

type alterations struct {
	dialect
	table string
}

func (d dialect) Alter(id table.ID) warehouse.Alterations {
	return alterations{d, warehouse.Qualified(d, id)}
}

// Mark has nothing to do, as every table has an object id.
func (alterations) Mark(string) string { return "" }

func (a alterations) RenameColumn(from, to string) string {
	return fmt.Sprintf("EXEC sp_rename N%s, N%s, 'COLUMN'", warehouse.Literal(a.table+"."+a.Quote(from)), warehouse.Literal(to))
}

func (a alterations) Convert(_ string, c table.Column) string {
	return fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s %s NULL", a.table, a.Quote(c.Name), a.ColumnType(c))
}
