package warehouse

import (
	"context"
	"database/sql"

	"github.com/hubweave/hubweave/pkg/table"
)

// Access says what an operation needs a database for.
type Access int

// The kinds of access.
const (
	Read      Access = iota // hubweave's own reads, which create nothing
	Write                   // staging, publishing and sweeping
	UserQuery               // a statement that a user wrote
)

// Engine is what differs between kinds of destination. It must be safe for
// concurrent use.
type Engine interface {
	Dialect
	// Open returns the database for one operation, which then calls release.
	// For Read, a database that does not exist yet is an empty one.
	Open(ctx context.Context, access Access) (db *sql.DB, release func() error, err error)
	// Prepare readies whatever Append needs for a run. It may be repeated.
	Prepare(ctx context.Context, runID string) error
	// Append adds parts with equal columns to a staging table, and names
	// the load path that it took. It never repeats a statement whose
	// outcome it does not know. Its errors quote no value.
	Append(ctx context.Context, conn *sql.Conn, s Staging, parts []table.Part) (path string, err error)
	// RemoveFiles deletes whatever Append has left in a Staging's Folder.
	RemoveFiles(ctx context.Context, folder string) error
	// Explain turns a driver's error that it knows into a *Fault.
	Explain(error) error
	// Value converts a scanned value of one of the driver's own types to one
	// that Query yields.
	Value(v any, databaseType string) (any, error)
	Close() error
}

// Dialect writes the SQL that databases do not share.
type Dialect interface {
	// Setup is the statement, if any, that starts each operation.
	Setup() string
	// Quote makes a name an identifier.
	Quote(name string) string
	// Parameter is the placeholder for a statement's nth argument, from 1.
	Parameter(n int) string
	ColumnType(table.Column) string
	// Count is a 64-bit COUNT of the expression.
	Count(expression string) string
	// Identity is a text expression that is NULL if no table or view has the
	// name. It changes when the table is dropped and created anew.
	Identity(table.ID) string
	// CreateSchema creates a schema unless it exists.
	CreateSchema(name string) string
	// CreateTable creates a table with the given column definitions.
	CreateTable(id table.ID, definitions string) string
	// Rename renames a table within its schema.
	Rename(id table.ID, name string) string
}

// Qualified writes a table's two-part name.
func Qualified(d Dialect, id table.ID) string { return d.Quote(id.Schema) + "." + d.Quote(id.Name) }
