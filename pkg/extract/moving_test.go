package extract

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	sim "github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

var newcomer = map[string]string{"firstname": "New"}

func (w *world) create() int64 {
	id, err := w.Create(contacts, newcomer)
	w.must(err)
	return id
}

// without drops the lines of records that may or may not have been read before they changed.
func (w *world) without(lines []string, ids ...int64) []string {
	for _, id := range ids {
		prefix, before := fmt.Sprint(id, " "), len(lines)
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, prefix) })
		require.LessOrEqual(w.t, before-len(lines), 1, "copies of record %d", id)
	}
	return lines
}

func TestRecordsEditedBeforeTheyAreReadAreNotOmitted(t *testing.T) {
	simulate(t, account(5000, short), func(w *world) {
		ids := w.contactIDs()
		w.SetIndexLag(time.Second)
		w.SetHook(func(r sim.Request) sim.Fault {
			for i := r.Number; i < len(ids); i += 97 {
				w.must(w.Edit(contacts, ids[i], newcomer))
			}
			return sim.NoFault
		})
		w.exact(Objects{Type: objectType(contacts), IDsOnly: true})
	})
}

func TestRecordsCreatedArchivedAndMergedDuringTheRun(t *testing.T) {
	for name, quirks := range map[string]sim.Quirks{
		"new id": {}, "primary id": {MergeKeepsPrimaryID: true}, "opaque cursors": {OpaqueListCursors: true},
		"descending ids": {ListOrder: sim.DescendingIDs},
	} {
		for _, lag := range []time.Duration{0, time.Hour} {
			t.Run(fmt.Sprint(name, " lag ", lag), func(t *testing.T) {
				o := account(3000, short)
				o.Quirks, o.IndexLag = quirks, lag
				simulate(t, o, func(w *world) {
					ids := w.contactIDs()
					changed := []int64{ids[10], ids[1500], ids[2990], ids[700], ids[900]}
					w.at(sim.FamilyList, 4, func() sim.Fault {
						w.create()
						for _, id := range changed[:3] {
							w.must(w.Archive(contacts, id))
						}
						_, err := w.Merge(contacts, changed[3], changed[4])
						w.must(err)
						return sim.NoFault
					})
					got := w.contacts().finish()
					w.same(w.without(w.contactLines(), changed...), w.without(got, changed...))
				})
			})
		}
	}
}

func TestMergeBetweenListingAndReadingKeepsTheSurvivor(t *testing.T) {
	for _, quirks := range []sim.Quirks{{}, {MergeKeepsPrimaryID: true}, {OpaqueListCursors: true}} {
		o := account(80, short)
		o.Quirks, o.Types[0].Properties = quirks, 700
		simulate(t, o, func(w *world) {
			ids := w.contactIDs()
			w.at(sim.FamilyBatchRead, 1, func() sim.Fault {
				_, err := w.Merge(contacts, ids[3], ids[4])
				w.must(err)
				return sim.NoFault
			})
			got := w.contacts().finish()
			w.same(w.contactLines(), got)
		})
	}
}

func TestNewRecordsThatAreNotIndexedYetArrive(t *testing.T) {
	for name, indexed := range map[string]func(int) bool{
		"none indexed": func(int) bool { return false },
		"interleaved":  func(i int) bool { return i%3 > 0 },
		"first late":   func(i int) bool { return i > 0 },
	} {
		t.Run(name, func(t *testing.T) {
			o := account(4000, short)
			o.IndexLag = time.Hour
			simulate(t, o, func(w *world) {
				for i := range 1200 {
					if id := w.create(); indexed(i) {
						w.must(w.ReleaseIndex(contacts, id))
					}
				}
				w.exactContacts()
			})
		})
	}
}

// Records that only listing finds must not cancel out, in a count, one that search missed.
func TestOldIDThatTheIndexGainsLateArrives(t *testing.T) {
	for _, index := range []int{900, 2200, 3300, 3700} {
		for _, unindexed := range []int{0, 1} {
			t.Run(fmt.Sprint("record ", index, " with ", unindexed, " new"), func(t *testing.T) {
				o := account(4000, short)
				o.IndexLag = time.Hour
				simulate(t, o, func(w *world) {
					late := w.contactIDs()[index]
					w.must(w.Archive(contacts, late))
					w.must(w.ReleaseIndex(contacts, late))
					w.must(w.Restore(contacts, late))
					for range unindexed {
						w.create()
					}
					ids := w.contactIDs()
					s := w.objects(Objects{Type: objectType(contacts), IDsOnly: true})
					w.SetHook(func(sim.Request) sim.Fault {
						if s.hasEmitted(ids[index+1]) {
							w.must(w.ReleaseIndex(contacts, late))
						}
						return sim.NoFault
					})
					w.same(w.records(Objects{Type: objectType(contacts), IDsOnly: true}), s.finish())
				})
			})
		}
	}
}

func (s *source) hasEmitted(id int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.lines, recordLine(id, nil))
}

func TestIndexThatLacksOldRecordsThroughoutIsNotBelieved(t *testing.T) {
	o := account(4000, short)
	o.IndexLag = time.Hour
	simulate(t, o, func(w *world) {
		for i, id := range w.contactIDs() {
			if i%40 == 7 {
				w.must(w.Archive(contacts, id))
				w.must(w.ReleaseIndex(contacts, id))
				w.must(w.Restore(contacts, id))
			}
		}
		w.exactContacts()
	})
}

func TestDeletedMergedAndClearedStayOutOfTheNextSnapshot(t *testing.T) {
	simulate(t, account(2000, short), func(w *world) {
		ids := w.contactIDs()
		w.must(w.Archive(contacts, ids[5]))
		w.must(w.Delete(contacts, ids[1200]))
		w.must(w.Clear(contacts, ids[1300], "email"))
		w.must(w.Recalculate(contacts, ids[1400], "firstname", "Calculated"))
		_, err := w.Merge(contacts, ids[800], ids[1900])
		w.must(err)
		w.exactContacts()
	})
}

func TestSearchThatStopsAnsweringLeavesNoRangeUnchecked(t *testing.T) {
	o := account(4000, short)
	o.IndexLag = time.Hour
	simulate(t, o, func(w *world) {
		hidden := w.contactIDs()[2200]
		w.must(w.Archive(contacts, hidden))
		w.must(w.ReleaseIndex(contacts, hidden))
		w.must(w.Restore(contacts, hidden))
		s, next := w.contactIDSource(), w.contactIDs()[2201]
		w.SetHook(func(r sim.Request) sim.Fault {
			if r.Family == sim.FamilySearch && s.hasEmitted(next) {
				return sim.Fault400
			}
			return sim.NoFault
		})
		w.same(w.records(Objects{Type: objectType(contacts), IDsOnly: true}), s.finish())
	})
}
