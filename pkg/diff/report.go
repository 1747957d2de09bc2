package diff

import "slices"

// Report is the result of a comparison.
type Report struct {
	Left  string `json:"left"`
	Right string `json:"right"`
	// OK says that every difference is expected.
	OK     bool    `json:"ok"`
	Tables []Table `json:"tables"`
}

// Table is the result for one table.
type Table struct {
	Name string `json:"name"`
	// LeftRows and RightRows are nil unless both sides have the table.
	LeftRows  *int64 `json:"left_rows,omitzero"`
	RightRows *int64 `json:"right_rows,omitzero"`
	// Key is empty where whole rows were compared.
	Key []string `json:"key"`
	// RepeatedKeys counts the keys that have several rows, the same on both sides.
	RepeatedKeys int64        `json:"repeated_keys,omitzero"`
	Differences  []Difference `json:"differences"`
}

// Unexplained counts the differences that a migration does not expect.
func (t Table) Unexplained() (n int) {
	for _, d := range t.Differences {
		if !d.Expected {
			n++
		}
	}
	return n
}

// Kind is a kind of difference.
type Kind string

// The kinds that stay unexplained.
const (
	MissingTable   Kind = "missing table"
	MissingColumn  Kind = "missing column"
	OneSidedRow    Kind = "row on one side"
	DifferentValue Kind = "different value"
	DuplicateKey   Kind = "duplicate key"
	NotCompared    Kind = "not compared"
)

// The kinds that a migration expects.
const (
	NewerRow      Kind = "newer row"
	TimeZone      Kind = "time zone"
	LoadMetadata  Kind = "load metadata"
	RenamedColumn Kind = "renamed column"
)

func (k Kind) expected() bool {
	return slices.Contains([]Kind{NewerRow, TimeZone, LoadMetadata, RenamedColumn}, k)
}

// Side names one of the two schemas.
type Side string

// The sides, in the order of the command line.
const (
	Left  Side = "left"
	Right Side = "right"
)

// Difference stands for all differences of one kind in one table or column.
type Difference struct {
	Kind     Kind `json:"kind"`
	Expected bool `json:"expected"`
	// Side is the one that has the table, the column or the rows.
	Side   Side   `json:"side,omitzero"`
	Column string `json:"column,omitzero"`
	// Rows is zero for what concerns a whole table or column. For DuplicateKey it counts keys.
	Rows     int64     `json:"rows,omitzero"`
	Detail   string    `json:"detail,omitzero"`
	Examples []Example `json:"examples,omitempty"`
}

// Example is one row, with a value from each side if the difference is a column's.
type Example struct {
	// Row is the key, or without one the beginning of the row.
	Row string `json:"row,omitzero"`
	// Left and Right are nil for NULL. Long values are cut to where they part.
	Left  *string `json:"left,omitzero"`
	Right *string `json:"right,omitzero"`
}

func onlyOn(side Side) string { return "only on the " + string(side) }
