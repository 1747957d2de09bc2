package verify

import (
	"cmp"
	"slices"
	"time"
)

// Kind says how the warehouse and HubSpot differ.
type Kind string

// The real differences.
const (
	ChangedValue Kind = "changed value"
	MissingRow   Kind = "missing row"
	ExtraRow     Kind = "extra row"
	DuplicateRow Kind = "duplicate row"
)

// The changes made in HubSpot since the run.
const (
	Created      Kind = "created" // or restored, or made by a merge
	Edited       Kind = "edited"
	Archived     Kind = "archived"
	Merged       Kind = "merged"
	Deleted      Kind = "deleted"
	Recalculated Kind = "recalculated"
	Redefined    Kind = "property added or removed"
)

// Real reports whether nothing that happened after the run explains the difference.
func (k Kind) Real() bool {
	return k == ChangedValue || k == MissingRow || k == ExtraRow || k == DuplicateRow
}

// Difference is one place where the two sides differ. It holds no value of a record.
type Difference struct {
	Kind  Kind   `json:"kind"`
	Table string `json:"table"`
	ID    int64  `json:"id,string"` // ids can pass what a JSON number holds
	// Property is a property's or a column's name, or empty for the whole record.
	Property string `json:"property,omitzero"`
}

func (d Difference) compare(other Difference) int {
	return cmp.Or(cmp.Compare(d.ID, other.ID), cmp.Compare(d.Table, other.Table), cmp.Compare(d.Kind, other.Kind), cmp.Compare(d.Property, other.Property))
}

// Report is the result of a comparison.
type Report struct {
	Sync string `json:"sync"`
	// OK says that no real difference was found.
	OK     bool    `json:"ok"`
	Types  []Type  `json:"types"`
	Tables []Table `json:"tables"`
	// Skipped lists the types and tables that could not be compared.
	Skipped []Skipped `json:"skipped"`
}

// Type is what was found for one object type.
type Type struct {
	Name      string    `json:"name"`
	FreshAsOf time.Time `json:"fresh_as_of"`
	// Warehouse and HubSpot count the records on each side.
	Warehouse int64 `json:"warehouse"`
	HubSpot   int64 `json:"hubspot"`
	// Compared counts the records that were compared value by value.
	Compared int64 `json:"compared"`
	// Different counts those with a real difference.
	Different int64 `json:"different"`
	// SinceRun counts those that have changed since the run, each under one kind.
	SinceRun map[Kind]int64 `json:"since_run"`
	// Differences holds examples of real differences, and Changes of the others.
	Differences []Difference `json:"differences"`
	Changes     []Difference `json:"changes"`
}

// Table is one table's row count beside the one in SYNC_LOG.
type Table struct {
	Name   string `json:"name"`
	Rows   int64  `json:"rows"`
	Logged int64  `json:"logged"`
	// CountOnly says that its rows are not compared with HubSpot.
	CountOnly bool `json:"count_only"`
	// Problem describes a real difference, or is empty.
	Problem string `json:"problem,omitzero"`
}

// Skipped is something that could not be compared.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// maxExamples bounds each of a type's lists of examples.
const maxExamples = 20

// add takes in what was found for one record.
func (t *Type) add(found []Difference) {
	// One example of each kind in each table leaves room for other records.
	slices.SortFunc(found, Difference.compare)
	found = slices.CompactFunc(found, func(a, b Difference) bool { return a.Table == b.Table && a.Kind == b.Kind })
	var different bool
	var change Difference
	for _, d := range found {
		switch {
		case d.Kind.Real():
			different, t.Differences = true, withExample(t.Differences, d)
		case d.Kind == change.Kind, change.Kind != Edited: // an edit stands for all that comes with it
			change = d
		}
	}
	if different {
		t.Different++
	}
	if change.Kind != "" {
		t.Changes = withExample(t.Changes, change)
		t.SinceRun[change.Kind]++
	}
}

// withExample keeps the lowest ids, so that the examples do not depend on timing.
func withExample(examples []Difference, d Difference) []Difference {
	at, _ := slices.BinarySearchFunc(examples, d, Difference.compare)
	return slices.Insert(examples, at, d)[:min(len(examples)+1, maxExamples)]
}
