package hubspotsim

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
)

// AssociationType is one kind of link, in one direction.
type AssociationType struct {
	Category string
	TypeID   int
	Label    string // empty for the unlabelled type
}

// typeSet has a bit for each association type of a direction. Both directions
// of a pair number their types alike.
type typeSet uint64

const (
	unlabelled typeSet = 1 << iota
	primary            // only in pairs that have the label Primary
)

const primaryLabel = "Primary"

// direction holds the links from one type to another.
type direction struct {
	from, to *objectType
	types    []AssociationType
	mirror   *direction                  // itself, within one type
	pattern  *pattern                    // the links generated from this side, if any
	changed  map[int64]map[int64]typeSet // an empty set is a removed link
}

// pattern generates links so that either end can find them. Record i of the
// source has a few slots; a slot that is in use points at a fixed distance from i.
type pattern struct {
	seed             uint64
	sources, targets int
	slots, busiest   int
	used             odds
	firstLabel       int
	labels           int
	hasPrimary       bool
}

type link struct {
	to    int64
	types typeSet
}

func connect(from, to *objectType) *direction {
	if from.links[to] == nil {
		d := &direction{from: from, to: to, changed: map[int64]map[int64]typeSet{}}
		from.links[to] = d
		d.mirror = connect(to, from)
	}
	return from.links[to]
}

func (d *direction) define(category string, ids typeIDs, label, reverseLabel string) {
	d.types = append(d.types, AssociationType{category, ids[0], label})
	if d.mirror != d {
		d.mirror.types = append(d.mirror.types, AssociationType{category, ids[1], reverseLabel})
	}
}

func (s *Server) definePairs() {
	for _, p := range standardPairs() {
		d := connect(s.mustType(p.from), s.mustType(p.to))
		d.define("HUBSPOT_DEFINED", p.plain, "", "")
		if p.primary != (typeIDs{}) {
			owner := strings.ToUpper(d.from.singular[:1]) + d.from.singular[1:]
			d.define("HUBSPOT_DEFINED", p.primary, primaryLabel, owner+" with Primary Company")
		}
	}
	// User-defined ids start at 1, so they collide with HubSpot's own.
	lastID := 0
	nextIDs := func() typeIDs { lastID += 2; return typeIDs{lastID - 1, lastID} }
	for _, spec := range s.options.Pairs {
		d := connect(s.mustType(spec.From), s.mustType(spec.To))
		if d.pattern != nil || d.mirror.pattern != nil {
			panic(fmt.Sprintf("hubspotsim: the pair %s:%s is given twice", spec.From, spec.To))
		}
		if len(d.types) == 0 {
			d.define("USER_DEFINED", nextIDs(), "", "")
		}
		slots := min(int(math.Ceil(spec.PerRecord))+1, d.to.count)
		d.pattern = &pattern{
			seed: mix(d.from.seed + 3*d.to.seed), sources: d.from.count, targets: d.to.count,
			slots: slots, busiest: spec.Busiest, used: oddsOf(spec.PerRecord / float64(max(slots, 1))),
			firstLabel: len(d.types), labels: len(spec.Labels),
			hasPrimary: d.hasPrimary(),
		}
		for _, label := range spec.Labels {
			d.define("USER_DEFINED", nextIDs(), label, label)
		}
	}
}

// slotTypes is the link in a slot of source i, or nothing.
func (p *pattern) slotTypes(i, slot int) typeSet {
	h := mix(p.seed + uint64(i)<<20 + uint64(slot))
	if !p.used.hit(h) {
		return 0
	}
	types := unlabelled
	if slot == 0 && p.hasPrimary {
		types |= primary
	}
	for label := range p.labels {
		if h = mix(h); h%4 == 0 {
			types |= 1 << (p.firstLabel + label)
		}
	}
	return types
}

func (p *pattern) distance(slot int) int { return (1 + slot*(p.targets/p.slots)) % p.targets }

// busy adds the links to and from the first record of each side.
func (p *pattern) busy(index, others int, add func(int, typeSet)) {
	if index == 0 {
		for other := range min(p.busiest, others) {
			add(other, unlabelled)
		}
	} else if index < p.busiest && others > 0 {
		add(0, unlabelled)
	}
}

func (p *pattern) fromSource(i int, add func(int, typeSet)) {
	for slot := range p.slots {
		add((i+p.distance(slot))%p.targets, p.slotTypes(i, slot))
	}
	p.busy(i, p.targets, add)
}

func (p *pattern) fromTarget(j int, add func(int, typeSet)) {
	for slot := range p.slots {
		for i := (j - p.distance(slot) + p.targets) % p.targets; i < p.sources; i += p.targets {
			add(i, p.slotTypes(i, slot))
		}
	}
	p.busy(j, p.sources, add)
}

// linksOf returns the links between a record and live records, by ascending id.
func (d *direction) linksOf(r *record) []link {
	if d == nil || r.state != live {
		return nil
	}
	changed := d.changed[r.id]
	var links []link
	for id, types := range changed {
		links = append(links, link{id, types})
	}
	add := func(index int, types typeSet) {
		if types == 0 {
			return
		}
		id := d.to.idAt(index)
		if _, overridden := changed[id]; !overridden && (d.mirror != d || id != r.id) {
			links = append(links, link{id, types})
		}
	}
	if r.index >= 0 && d.pattern != nil {
		d.pattern.fromSource(r.index, add)
	}
	if r.index >= 0 && d.mirror.pattern != nil {
		d.mirror.pattern.fromTarget(r.index, add)
	}
	slices.SortFunc(links, func(a, b link) int { return cmp.Compare(a.to, b.to) })
	kept := links[:0]
	for _, l := range links {
		switch v := d.to.changed[l.to]; {
		case l.types == 0 || v != nil && v.current().state != live:
		case len(kept) > 0 && kept[len(kept)-1].to == l.to:
			kept[len(kept)-1].types |= l.types
		default:
			kept = append(kept, l)
		}
	}
	return kept
}

func (d *direction) typesIn(set typeSet) iter.Seq[AssociationType] {
	return func(yield func(AssociationType) bool) {
		for bit, kind := range d.types {
			if set&(1<<bit) != 0 && !yield(kind) {
				return
			}
		}
	}
}

// set replaces the types of a link, at both ends.
func (d *direction) set(from, to int64, types typeSet) {
	put := func(d *direction, from, to int64) {
		if d.changed[from] == nil {
			d.changed[from] = map[int64]typeSet{}
		}
		d.changed[from][to] = types
	}
	put(d, from, to)
	put(d.mirror, to, from)
}

func (d *direction) hasPrimary() bool { return len(d.types) > 1 && d.types[1].Label == primaryLabel }

// keepOnePrimary takes the label Primary off every link of a record but the one to keep.
func (d *direction) keepOnePrimary(from, keep int64) {
	r := d.from.find(from)
	for _, l := range d.linksOf(&r) {
		if l.to != keep && l.types&primary != 0 {
			d.set(from, l.to, l.types&^primary)
		}
	}
}

// join is set, but a new primary company displaces the old one.
func (d *direction) join(from, to int64, types typeSet) {
	d.set(from, to, types)
	switch {
	case types&primary == 0:
	case d.hasPrimary():
		d.keepOnePrimary(from, to)
	case d.mirror.hasPrimary():
		d.mirror.keepOnePrimary(to, from)
	}
}
