package hubspotsim

import "time"

type state uint8

const (
	absent state = iota // never created, deleted for good, or merged away
	live
	archived
)

// record is one version of a record. Its values are derived from hash, except those in edits.
type record struct {
	id    int64
	state state
	index int // among the generated records; -1 for one created later
	hash  uint64

	// Times are Unix milliseconds. Generated revisions lie between created and settled.
	created, settled, updated, archivedAt int64

	mergedInto int64
	edits      map[*property][]Revision // whole histories, newest first; never changed once stored
}

// Revision is one entry in the history of a property.
type Revision struct {
	Value           string // empty for a clearing
	Timestamp       time.Time
	SourceType      string
	SourceID        string // may be empty
	UpdatedByUserID int64  // zero if no user made the change
}

// source says who made a revision.
type source struct {
	kind, id string
	user     int64
}

var (
	apiSource        = source{kind: "API"}
	calculatedSource = source{kind: "CALCULATED"}
	generatedSources = []source{
		{"CRM_UI", "userId:7", 7}, {"CRM_UI", "userId:9000000012", 9000000012}, apiSource,
		{"IMPORT", "48151623", 7}, {"INTEGRATION", "271828", 0}, {"MIGRATION", "", 0},
	}
)

func (s source) revision(value string, millis int64) Revision {
	return Revision{Value: value, Timestamp: utc(millis), SourceType: s.kind, SourceID: s.id, UpdatedByUserID: s.user}
}

func utc(millis int64) time.Time { return time.UnixMilli(millis).UTC() }

// cell is one property of one record. Revision 0 is the current value.
type cell struct {
	record *record
	prop   *property
	hash   uint64
	count  int // of revisions; zero if never set
	edited []Revision
}

// isSet is the cheap test that lets a reply skip most properties.
func (r *record) isSet(p *property) bool {
	return p.system || r.index >= 0 && p.filled.hit(mix(r.hash^p.salt)) || r.edits != nil && r.edits[p] != nil
}

func (t *objectType) cell(r *record, p *property) cell {
	c := cell{record: r, prop: p, hash: mix(r.hash ^ p.salt), edited: r.edits[p]}
	switch {
	case c.edited != nil:
		c.count = len(c.edited)
	case p.system:
		c.count = 1
	case r.isSet(p):
		c.count = p.fewest
		if p.extra.hit(c.hash >> 32) {
			c.count++
		}
		c.count = min(c.count, t.revisionCap)
	}
	return c
}

func (c *cell) appendValue(b []byte, k int) []byte {
	if c.edited != nil {
		return append(b, c.edited[k].Value...)
	}
	h := mix(c.hash + uint64(k))
	if c.prop.clearable && k < c.count-1 && h&1 == 0 {
		return b
	}
	return c.prop.generate(b, c.record, h)
}

// origin says when and by whom revision k was made.
func (c *cell) origin(k int) (int64, source) {
	r := c.record
	switch {
	case c.edited != nil:
		e := c.edited[k]
		return e.Timestamp.UnixMilli(), source{e.SourceType, e.SourceID, e.UpdatedByUserID}
	case c.prop.tracksChanges:
		return r.updated, calculatedSource
	case c.prop.system:
		return r.created, calculatedSource
	}
	h := mix(^c.hash + uint64(k))
	slot := (r.settled - r.created) / int64(c.count)
	at := r.created + slot*int64(c.count-1-k) + int64(h&0xffff)*slot>>16
	if c.prop.Calculated || c.prop.FieldType == readTimeField {
		return at, calculatedSource
	}
	return at, pick(generatedSources, h)
}

func (t *objectType) value(r *record, p *property) string {
	c := t.cell(r, p)
	if c.count == 0 {
		return ""
	}
	return string(c.appendValue(nil, 0))
}

func (t *objectType) history(r *record, p *property) []Revision {
	c := t.cell(r, p)
	revisions := make([]Revision, c.count)
	for k := range revisions {
		at, by := c.origin(k)
		revisions[k] = by.revision(string(c.appendValue(nil, k)), at)
	}
	return revisions
}
