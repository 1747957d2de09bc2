package plan

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

const memoFormat = 1

// memo is what a publish leaves in SYNC_LOG for later plans.
type memo struct {
	Format  int          `json:"format"`
	Sources []memoSource `json:"sources"`
	// Columns says what each column means, where that is not fixed.
	Columns []table.Column `json:"columns,omitempty"`
}

type memoSource struct {
	Key    string   `json:"key"`
	Label  string   `json:"label"`
	Chosen []string `json:"chosen,omitempty"`
	// Custom lets a plan recognise a type that HubSpot no longer describes.
	Custom []hubspot.ObjectType `json:"custom,omitempty"`
	// Unserved holds the ids of the lists or forms that were not read.
	Unserved []string `json:"unserved,omitempty"`
	Basis    Basis    `json:"basis,omitzero"`
}

// Memo returns the text to log with a table, given its final definition.
func (p *Plan) Memo(final table.Table, run spool.Folder) (string, error) {
	m := memo{Format: memoFormat}
	for _, key := range p.Table(final.ID).Sources {
		source := p.Source(key)
		if source.Vanished {
			continue
		}
		custom := slices.DeleteFunc(source.types(), func(t hubspot.ObjectType) bool { return !t.Custom() })
		entry := memoSource{Key: key, Label: source.Label, Chosen: source.Chosen, Custom: custom, Basis: source.Basis}
		if source.Lookup != nil {
			manifest, err := spool.Latest(run.In(key))
			if err != nil {
				return "", err
			}
			entry.Unserved = slices.Concat(slices.Sorted(maps.Keys(manifest.Last.LeftOut)), source.Lookup.Excluded)
		}
		m.Sources = append(m.Sources, entry)
	}
	if slices.ContainsFunc(final.Columns, func(c table.Column) bool { _, ok := layout.PropertyOf(c); return ok }) {
		m.Columns = final.Columns
	}
	text, err := json.Marshal(m)
	return string(text), err
}

// LastFullRead returns when a table's rows of the source were last all read, if it holds that source.
func (s Source) LastFullRead(published warehouse.Published) (at time.Time, holds bool) {
	var m memo
	if !published.Exists || json.Unmarshal([]byte(published.Memo), &m) != nil {
		return at, false
	}
	i := slices.IndexFunc(m.Sources, func(logged memoSource) bool { return logged.Key == s.Key })
	if i >= 0 && !m.Sources[i].Basis.Read.IsZero() {
		return m.Sources[i].Basis.Read, true
	}
	return published.ReadStarted, i >= 0
}

func (s Source) types() []hubspot.ObjectType {
	switch {
	case s.Objects != nil:
		return []hubspot.ObjectType{s.Objects.Type}
	case s.Pair != nil:
		return []hubspot.ObjectType{s.Pair.From, s.Pair.To}
	case s.Lookup != nil && s.Lookup.Type.ID != "":
		return []hubspot.ObjectType{s.Lookup.Type}
	}
	return nil
}

// past is what a sync has published before, by table.
type past map[table.ID]publication

type publication struct {
	warehouse.Published
	memo
}

func (p past) add(schema string, published map[string]warehouse.Published) error {
	for name, entry := range published {
		var m memo
		if err := json.Unmarshal([]byte(entry.Memo), &m); err != nil {
			return warehouse.Refuse("the SYNC_LOG entry of %s.%s cannot be read; restore SYNC_LOG, or give the sync another schema", schema, name)
		}
		if m.Format > memoFormat {
			return warehouse.Refuse("%s.%s was published by a newer hubweave; upgrade this one", schema, name)
		}
		p[table.ID{Schema: schema, Name: name}] = publication{entry, m}
	}
	return nil
}

func (p past) columns(id table.ID) []table.Column { return p[id].Columns }

// sources returns every source that has fed a table, once for each table.
func (p past) sources() []memoSource {
	var sources []memoSource
	for _, id := range p.tables() {
		sources = append(sources, p[id].Sources...)
	}
	return sources
}

func (p past) tables() []table.ID {
	return slices.SortedFunc(maps.Keys(p), table.ID.Compare)
}

// find returns a source as it last fed a table, and when that was published.
func (p past) find(key string) (source memoSource, at time.Time) {
	for _, publication := range p {
		for _, s := range publication.Sources {
			if s.Key == key && publication.At.After(at) {
				source, at = s, publication.At
			}
		}
	}
	return source, at
}

func (p past) has(key string) bool {
	source, _ := p.find(key)
	return source.Key != ""
}

func (p past) chose(key, property string) bool {
	return slices.ContainsFunc(p.sources(), func(s memoSource) bool { return s.Key == key && slices.Contains(s.Chosen, property) })
}

// deselected says which sources a table is about to lose.
func (p past) deselected(t Table) []string {
	var notices []string
	for _, source := range p[t.Definition.ID].Sources {
		if t.Definition.Keep == nil && !slices.Contains(t.Sources, source.Key) {
			notices = append(notices, fmt.Sprintf("%s is no longer selected, so its rows leave the tables that it shared", source.Label))
		}
	}
	return notices
}
