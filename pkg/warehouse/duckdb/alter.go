package duckdb

import (
	"crypto/rand"
	"fmt"
	"strings"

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

// Mark adds to the comment that the table has.
func (a alterations) Mark(comment string) string {
	comment += " Adopted by hubweave as " + rand.Text()[:12] + ". It knows its tables by this comment."
	return "COMMENT ON TABLE " + a.table + " IS " + warehouse.Literal(strings.TrimSpace(comment))
}

func (a alterations) RenameColumn(from, to string) string {
	return fmt.Sprintf("ALTER TABLE %s RENAME COLUMN %s TO %s", a.table, a.Quote(from), a.Quote(to))
}

func (a alterations) Convert(from string, c table.Column) string {
	alter, using := "ALTER TABLE "+a.table+" ALTER COLUMN "+a.Quote(c.Name), ""
	if from == "TIMESTAMP WITH TIME ZONE" { // a cast would go by the session's zone
		using = " USING make_timestamp(epoch_us(" + a.Quote(c.Name) + "))"
	}
	return alter + " TYPE " + a.ColumnType(c) + using + "; " + alter + " DROP NOT NULL"
}
