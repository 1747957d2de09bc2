package hubspotsim

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"sync"
)

// objectType holds the records of a type: generated ones, derived from their
// index on demand, under an overlay of those that have changed. The ids and
// both times of generated records rise with the index, so that a range of any
// of them is found by bisection.
type objectType struct {
	typeInfo
	spec        TypeSpec
	seed        uint64
	revisionCap int

	properties             []*property
	byName                 map[string]*property // without the archived ones
	key, created, modified *property
	templates              sync.Map // templateKey to *template

	count      int // of generated records
	clusters   []cluster
	changed    map[int64]*versions
	changedIDs []int64 // ascending
	lastID     int64
	links      map[*objectType]*direction
	unique     uniqueIndex
}

// cluster is a run of generated records whose ids lie about stride apart.
type cluster struct {
	firstIndex      int
	firstID, stride int64
}

// versions is a changed record, with its past as far as search may still see it.
type versions struct {
	past []version // oldest first; the last is the current one
	held *record   // what search sees while indexing is on hold
}

type version struct {
	record
	indexedAt int64
}

func (v *versions) current() *record { return &v.past[len(v.past)-1].record }

func (v *versions) newestIndexed(now int64) int {
	i := len(v.past) - 1
	for i > 0 && v.past[i].indexedAt > now {
		i--
	}
	return i
}

func (v *versions) indexed(now int64) *record {
	if v.held != nil {
		return v.held
	}
	return &v.past[v.newestIndexed(now)].record
}

func newObjectType(info typeInfo, spec TypeSpec, seed uint64) *objectType {
	t := &objectType{
		typeInfo: info, spec: spec, seed: hashOf(seed, info.id), revisionCap: info.historyCap(),
		count: spec.Records + spec.Archived, byName: map[string]*property{},
		changed: map[int64]*versions{}, links: map[*objectType]*direction{},
		unique: uniqueIndex{ids: map[*property]map[string]int64{}},
	}
	t.defineProperties()
	// Every type starts at the same id by default, since ids are unique only within a type.
	next := cmp.Or(spec.FirstID, 9_000_000_001)
	for index, h := 0, t.seed; index < t.count; h = mix(h + 1) {
		size := min(t.count-index, 1+t.count/pick([]int{4, 10, 30, 100, 1000}, h))
		stride := pick([]int64{1, 1, 3, 50, 2000}, mix(h))
		if index == 0 {
			stride = 1
		}
		t.clusters = append(t.clusters, cluster{index, next, stride})
		index += size
		next += int64(size)*stride + pick([]int64{10, 1e4, 1e7, 2e10}, mix(^h))
	}
	t.lastID = next
	for k := range spec.Archived {
		r := t.generated((2*k + 1) * t.count / (2 * spec.Archived))
		r.state, r.archivedAt = archived, firstModified+yearMillis
		t.store(r, 0, 0)
	}
	return t
}

func (t *objectType) idAt(index int) int64 {
	c := t.clusters[sort.Search(len(t.clusters), func(i int) bool { return t.clusters[i].firstIndex > index })-1]
	return c.firstID + int64(index-c.firstIndex)*c.stride + int64(mix(t.seed-uint64(index))%uint64(c.stride))
}

// indexFrom is the index of the first generated record whose id is at least id.
func (t *objectType) indexFrom(id int64) int {
	return sort.Search(t.count, func(i int) bool { return t.idAt(i) >= id })
}

func (t *objectType) generated(index int) record {
	elapsed := yearMillis / int64(t.count+1) * int64(index)
	r := record{id: t.idAt(index), state: live, index: index, hash: mix(t.seed + uint64(index))}
	r.created, r.settled = firstCreated+2*elapsed, firstModified
	if !t.spec.SameModifiedTime {
		r.settled += elapsed
	}
	r.updated = r.settled
	return r
}

// find returns the current version of a record, whose state is absent if there is none.
func (t *objectType) find(id int64) record {
	if v := t.changed[id]; v != nil {
		return *v.current()
	}
	if i := t.indexFrom(id); i < t.count && t.idAt(i) == id {
		return t.generated(i)
	}
	return record{id: id, index: -1}
}

// resolve is find, but follows merges to the surviving record.
func (t *objectType) resolve(id int64) record {
	r := t.find(id)
	for r.mergedInto != 0 {
		r = t.find(r.mergedInto)
	}
	return r
}

// track moves a record into the overlay.
func (t *objectType) track(id int64) *versions {
	if t.changed[id] == nil {
		t.changed[id] = &versions{past: []version{{record: t.find(id)}}}
		at, _ := slices.BinarySearch(t.changedIDs, id)
		t.changedIDs = slices.Insert(t.changedIDs, at, id)
	}
	return t.changed[id]
}

// store makes r the current version, which search sees after lag.
func (t *objectType) store(r record, now, lag int64) {
	v := t.track(r.id)
	next := version{record: r}
	if lag > 0 {
		next.indexedAt = now + lag
	}
	v.past = append(v.past[v.newestIndexed(now):], next)
	t.lastID = max(t.lastID, r.id)
	for p, ids := range t.unique.ids {
		if r.state == live {
			t.addKeys(ids, v.current(), p)
		}
	}
}

// walk yields the records in a state by id, from the given id on, upwards (step 1) or downwards (step -1).
func (t *objectType) walk(from int64, step int, want state) iter.Seq[record] {
	return func(yield func(record) bool) {
		g := t.indexFrom(from)
		c, found := slices.BinarySearch(t.changedIDs, from)
		if step < 0 && !found {
			c--
		}
		if step < 0 && (g == t.count || t.idAt(g) != from) {
			g--
		}
		for {
			moreGenerated, moreChanged := want == live && 0 <= g && g < t.count, 0 <= c && c < len(t.changedIDs)
			var r record
			switch {
			case moreChanged && (!moreGenerated || cmp.Compare(t.changedIDs[c], t.idAt(g)) != step):
				r = *t.changed[t.changedIDs[c]].current()
				c += step
				if moreGenerated && t.idAt(g) == r.id {
					g += step
				}
			case moreGenerated:
				r = t.generated(g)
				g += step
			default:
				return
			}
			if r.state == want && !yield(r) {
				return
			}
		}
	}
}
