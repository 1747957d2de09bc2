package verify

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout/dataout"
)

// idProperty repeats a record's id among its values.
const idProperty = "hs_object_id"

// fate is what HubSpot says of an id.
type fate struct {
	// record is nil unless the id is live.
	record *hubspot.Record
	// gone says how it went, and by is a time by which it had, if one is known.
	gone Kind
	by   time.Time
}

// judge decides which of a type's differences are real.
type judge struct {
	kind hubspot.ObjectType
	// The tables have every edit made before cutoff. They have the changes that
	// move no modification time only up to fullCutoff.
	cutoff, fullCutoff time.Time
	// together says that one run published the tables, so each is a witness for the others.
	together           bool
	hasHistory, hasIDs bool
	// selected holds the properties that a run would read now, and synced those that the tables have.
	selected, synced, calculated map[string]bool
}

// differences compares what the tables hold for an id with what HubSpot has.
func (j *judge) differences(id int64, have *stored, f fate) []Difference {
	have.cells.sort()
	t := trial{judge: j, id: id, have: have, record: f.record}
	if have.rows > 1 {
		t.find(DuplicateRow, dataout.Records, "")
	}
	switch {
	case f.record == nil:
		t.gone(f)
	case have.rows == 0:
		t.unheld()
	default:
		t.live()
	}
	return t.found
}

// trial is the judging of one id.
type trial struct {
	*judge
	id     int64
	have   *stored
	record *hubspot.Record
	want   cells
	found  []Difference
}

func (t *trial) find(kind Kind, table, property string) {
	t.found = append(t.found, Difference{Kind: kind, Table: table, ID: t.id, Property: property})
}

// holders lists the tables that have rows for the id.
func (t *trial) holders() (tables []string) {
	for table, rows := range map[string]int{dataout.Records: t.have.rows, dataout.Values: len(t.have.cells.values), dataout.History: len(t.have.cells.history)} {
		if rows > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}

// gone judges an id that HubSpot does not have. It went after the run, unless there is evidence otherwise.
func (t *trial) gone(f fate) {
	object := t.have.cells.object
	wentBefore := !f.by.IsZero() && f.by.Before(t.cutoff)
	neverRead := t.hasIDs && !t.have.known || t.together && (t.have.rows == 0 ||
		len(object) > 0 && len(t.have.cells.values) == 0 ||
		t.synced[idProperty] && textOf(object, idProperty) != strconv.FormatInt(t.id, 10))
	kind := f.gone
	if wentBefore || neverRead {
		kind = ExtraRow
	}
	for _, table := range t.holders() {
		t.find(kind, table, "")
	}
	if kind != ExtraRow && t.together {
		eachMismatch(object, t.have.cells.values, byName, func(name string, want, have []cell) {
			if t.disputed(name) {
				t.find(mismatch(want, have), dataout.Values, name)
			}
		})
	}
}

// unheld judges a live record that the table of records lacks.
func (t *trial) unheld() {
	wasRead := t.have.known || t.together && len(t.holders()) > 0
	if !wasRead && (t.record.UpdatedAt.After(t.cutoff) || t.record.CreatedAt.After(t.cutoff)) {
		t.find(Created, dataout.Records, "")
	} else {
		t.find(MissingRow, dataout.Records, "")
	}
}

// live judges a record that both sides have.
func (t *trial) live() {
	if t.have.updated != micros(t.record.UpdatedAt) {
		if t.edited() {
			t.find(Edited, dataout.Records, "")
		} else {
			t.find(ChangedValue, dataout.Records, dataout.UpdatedAt)
		}
	}
	if t.have.created != micros(t.record.CreatedAt) && !t.rewritten() {
		t.find(ChangedValue, dataout.Records, dataout.CreatedAt)
	}
	have := t.have.cells
	t.layOut()
	if !t.hasHistory || !t.together { // so nothing says whether the run asked for the values' times
		for _, values := range [][]cell{have.values, t.want.values} {
			for i := range values {
				values[i].at = 0
			}
		}
	}

	if t.have.garbled {
		t.find(ChangedValue, dataout.Records, dataout.Properties)
	} else {
		eachMismatch(t.want.object, have.object, byName, func(name string, _, _ []cell) {
			t.find(cmp.Or(t.excuseValue(name), ChangedValue), dataout.Records, name)
		})
	}
	eachMismatch(t.want.values, have.values, byName, func(name string, want, have []cell) {
		t.find(cmp.Or(t.excuseValue(name), mismatch(want, have)), dataout.Values, name)
	})
	eachMismatch(t.want.history, have.history, byNameAndTime, func(name string, want, have []cell) {
		// Revisions come, and the oldest go, but none is altered.
		kind, excuse := mismatch(want, have), t.excuse(name)
		if kind == ChangedValue && !t.calculated[name] && !t.merged() {
			excuse = ""
		}
		t.find(cmp.Or(excuse, kind), dataout.History, name)
	})
}

// layOut finds the rows that the record should have.
func (t *trial) layOut() {
	newest := map[string]int64{}
	for _, r := range t.record.History {
		if t.selected[r.Name] {
			newest[r.Name] = max(newest[r.Name], micros(r.At))
			t.want.history = append(t.want.history, cell{r.Name, r.Text, micros(r.At), r.SourceType, r.SourceID, r.UserID})
		}
	}
	for _, v := range t.record.Values {
		if t.selected[v.Name] {
			t.want.object = append(t.want.object, cell{name: v.Name, text: v.Text})
			t.want.values = append(t.want.values, cell{name: v.Name, text: v.Text, at: newest[v.Name]})
		}
	}
	t.want.sort()
}

// edited reports whether the record may have been edited after it was read.
func (t *trial) edited() bool {
	return t.record.UpdatedAt.After(t.cutoff) && (!t.together || t.have.updated != micros(t.record.UpdatedAt))
}

// merged reports whether the edit may have been a merge, which brings in another record's past.
func (t *trial) merged() bool { return t.edited() && len(t.record.MergedIDs()) > 0 }

// rewritten reports whether the record was edited, and history cannot show where.
func (t *trial) rewritten() bool { return t.merged() || t.edited() && (!t.hasHistory || !t.together) }

// excuse returns the change since the run that explains a difference in a property, if any does.
func (t *trial) excuse(name string) Kind {
	revisions, stored := named(t.want.history, name), named(t.have.cells.history, name)
	unread := func(after time.Time) bool {
		return slices.ContainsFunc(revisions, func(r cell) bool {
			return r.at >= micros(after) && (!t.together || !slices.ContainsFunc(stored, func(s cell) bool { return s.at == r.at }))
		})
	}
	switch {
	case t.selected[name] != t.synced[name] && !t.edited(), !t.selected[name]:
		return Redefined
	// An edit's revision can be dated before the edit.
	case t.rewritten(), t.edited() && (name == t.kind.ModifiedProperty || len(revisions) == 0 || unread(time.Time{})):
		return Edited
	case t.calculated[name], unread(t.fullCutoff):
		return Recalculated
	}
	return ""
}

// excuseValue is excuse for a current value.
// Nothing in HubSpot explains why the tables disagree with each other.
func (t *trial) excuseValue(name string) Kind {
	if len(named(t.have.cells.values, name)) > 1 || t.together && !t.have.garbled && t.disputed(name) {
		return ""
	}
	return t.excuse(name)
}

// disputed reports whether the two tables of current values disagree on a property.
func (t *trial) disputed(name string) bool {
	return !slices.EqualFunc(named(t.have.cells.object, name), named(t.have.cells.values, name), func(a, b cell) bool { return a.text == b.text })
}

// named returns a property's share of some sorted cells.
func named(sorted []cell, name string) []cell {
	from, _ := slices.BinarySearchFunc(sorted, cell{name: name}, byName)
	run, _ := cut(sorted[from:], cell{name: name}, byName)
	return run
}

func textOf(sorted []cell, name string) string {
	if some := named(sorted, name); len(some) > 0 {
		return some[0].text
	}
	return ""
}

func byName(a, b cell) int        { return cmp.Compare(a.name, b.name) }
func byNameAndTime(a, b cell) int { return cmp.Or(byName(a, b), cmp.Compare(a.at, b.at)) }

// cut splits off the leading cells that have a key.
func cut(sorted []cell, key cell, order func(a, b cell) int) (run, rest []cell) {
	n := 0
	for n < len(sorted) && order(sorted[n], key) == 0 {
		n++
	}
	return sorted[:n], sorted[n:]
}

// eachMismatch visits the cells of each key on which two sorted lists differ.
func eachMismatch(want, have []cell, order func(a, b cell) int, visit func(name string, want, have []cell)) {
	for len(want)+len(have) > 0 {
		first := want
		if len(want) == 0 || len(have) > 0 && order(have[0], want[0]) < 0 {
			first = have
		}
		var wanted, had []cell
		wanted, want = cut(want, first[0], order)
		had, have = cut(have, first[0], order)
		if !slices.Equal(wanted, had) {
			visit(first[0].name, wanted, had)
		}
	}
}

// mismatch names the difference between the cells of one key.
func mismatch(want, have []cell) Kind {
	switch {
	case len(have) < len(want):
		return MissingRow
	case len(have) == len(want):
		return ChangedValue
	case len(want) == 0:
		return ExtraRow
	}
	return DuplicateRow
}
