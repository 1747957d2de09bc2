// Package tsql is the SQL side of the Fabric Warehouse emulator. It parses T-SQL, refuses whatever is outside an
// allow-list, and runs the rest on DuckDB with Fabric's types, locks, catalog and error numbers.
//
// Open an [Engine] for each warehouse and a [Session] for each connection.
package tsql

import (
	"context"
	"fmt"
)

// The two collations that a warehouse can have. Each governs names as well as data.
const (
	CaseSensitive   = "Latin1_General_100_BIN2_UTF8"
	CaseInsensitive = "Latin1_General_100_CI_AS_KS_WS_SC_UTF8"
)

// Config describes one warehouse.
type Config struct {
	Name      string
	Collation string // CaseSensitive if empty
	ReadOnly  bool   // the SQL endpoint of a Lakehouse
	Path      string // the DuckDB file; in memory if empty
	Resolve   Resolver
}

// A Resolver finds the files behind one location of a COPY INTO, on behalf of a principal. It returns the file that
// url names, or every file below the folder that it names, hidden ones included. The engine handles wildcards: it
// asks for the folder above the first one. No match is an empty list. An *Error, such as 13840, reaches the client as is.
type Resolver func(ctx context.Context, principal, url string) ([]File, error)

// File is a stored file that COPY INTO may read.
type File struct {
	URL  string // begins with the url that was asked for
	Path string // on the local disk
}

// Switches turn on the behaviours that differ between tenants. They may change while sessions are open.
type Switches struct {
	BulkCopyOff   bool // INSERT BULK is not a supported statement
	GrantsRefused bool // GRANT, DENY and REVOKE fail
	GrantsHidden  bool // the principal lacks CONTROL, so the catalog shows it no grants to others, masks or policies
}

// Error is an error or, with a Class of 10 or less, an informational message.
type Error struct {
	Number  int32
	Class   uint8
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("Msg %d: %s", e.Number, e.Message) }

// Kind is a family of SQL types. Its comment gives the Go type of its values; NULL is always nil.
type Kind uint8

// The kinds of a result column.
const (
	Bit              Kind = iota + 1 // bool
	SmallInt                         // int64
	Int                              // int64
	BigInt                           // int64
	Real                             // float64
	Float                            // float64
	Decimal                          // string such as "-12.50", with exactly Scale decimals
	Date                             // time.Time in UTC
	Time                             // time.Time in UTC, of which only the clock counts
	DateTime2                        // time.Time in UTC
	VarChar                          // string; also stands for char and nvarchar
	VarBinary                        // []byte
	UniqueIdentifier                 // string in the 8-4-4-4-12 form
)

// Max is the Length of varchar(max) and varbinary(max).
const Max = -1

// Type is a SQL type.
type Type struct {
	Kind      Kind
	Length    int // VarChar and VarBinary: 1 to 8000 bytes, or Max
	Precision int // Decimal
	Scale     int // Decimal, Time and DateTime2
}

// Column describes a column of a table or a result.
type Column struct {
	Name     string
	Type     Type
	Nullable bool
}

// Param is a named argument of a batch.
type Param struct {
	Name  string // with or without its @
	Value any    // nil, bool, int64, float64, string (also for a decimal), []byte or time.Time
}

// TxChange is a change in a session's transaction.
type TxChange uint8

// The changes that a Sink hears of.
const (
	TxBegin TxChange = iota + 1
	TxCommit
	TxRollback
)

// A Sink receives what a request produces, in order. An error from it ends the request.
type Sink interface {
	// Columns starts a result set, which Done ends unless the statement fails.
	Columns(columns []Column) error
	// Row delivers one row. The slice is reused after the call.
	Row(values []any) error
	// Done ends a statement that succeeded. rows is -1 if the statement has no row count.
	Done(rows int64) error
	// Info delivers an informational message.
	Info(message *Error) error
	// Transaction reports that the explicit transaction with this non-zero id began or ended.
	Transaction(change TxChange, id uint64) error
}

// A RowReader yields the rows of a bulk load, with values as in [Param], and io.EOF after the last.
type RowReader func() ([]any, error)
