// Package plan turns a sync's configuration into the fixed list of sources and
// tables that one run works from.
package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Plan is all that a run's activities need, apart from credentials. It never changes.
type Plan struct {
	Run         warehouse.Run  `json:"run"`
	Fingerprint string         `json:"fingerprint"`
	Destination string         `json:"destination"`
	Schema      string         `json:"schema"`
	Layouts     config.Layouts `json:"layouts"`
	PublishRows bool           `json:"publish_rows,omitzero"`
	// Incremental says that the run leaves what the next one needs to read only changes.
	Incremental bool `json:"incremental,omitzero"`
	// Started is by HubSpot's clock, and comes before any record is read.
	Started  time.Time `json:"started"`
	Requests int64     `json:"requests"` // made while planning
	Sources  []Source  `json:"sources"`
	Tables   []Table   `json:"tables"`
	// Stale lists the tables that were published before and that nothing feeds now.
	Stale   []report.Table   `json:"stale,omitempty"`
	Notices []string         `json:"notices,omitempty"`
	LeftOut []report.LeftOut `json:"left_out,omitempty"`

	known map[string]*extract.Known // by the source's key; saved apart, as it is large
}

// Source is one thing to read. Exactly one of its pointers is set.
type Source struct {
	// Key is the same in every run, however the configuration spells the source.
	Key     string           `json:"key"`
	Label   string           `json:"label"`
	Objects *extract.Objects `json:"objects,omitzero"`
	Pair    *extract.Pair    `json:"pair,omitzero"`
	Events  *extract.Events  `json:"events,omitzero"`
	Lookup  *extract.Lookup  `json:"lookup,omitzero"`
	// Follows is the key of the source whose ids this one takes.
	Follows string `json:"follows,omitzero"`
	// Vanished marks a source that asks after the records which the one it follows, once done, has not seen.
	Vanished bool `json:"vanished,omitzero"`
	// Chosen is the configuration's own list of properties, if it has one.
	Chosen []string `json:"chosen,omitempty"`
	// Basis is set where an incremental run could go on from this one.
	Basis Basis `json:"basis,omitzero"`
	// Error says why the source cannot be read.
	Error string `json:"error,omitzero"`

	// optional marks a source that was not asked for by name, and so may be left out.
	optional bool
	// absent says why an optional source is left out.
	absent      error
	definitions []hubspot.Property
}

// Table is one table to publish.
type Table struct {
	Definition table.Table `json:"definition"`
	// Baseline is the table's version in SYNC_LOG when the plan was made.
	Baseline int64 `json:"baseline"`
	// FreshAsOf is when the data that it has now was read.
	FreshAsOf time.Time `json:"fresh_as_of,omitzero"`
	// Sources holds the keys of the sources that feed it.
	Sources []string `json:"sources"`
	// Inputs is set in place of Sources for a model: the tables that it is built from.
	Inputs []table.ID `json:"inputs,omitempty"`
	// Widens says that its columns are known only once its source has been read.
	Widens bool `json:"widens,omitzero"`
	// Merge is set if some of its sources give only their changes.
	Merge *warehouse.Merge `json:"merge,omitzero"`
	// Error says why the table cannot be published.
	Error string `json:"error,omitzero"`
}

const fileName, knownFile = "plan.json", "known.json"

// Save writes the plan to its run's folder.
func (p *Plan) Save(run spool.Folder) error {
	for key, known := range p.known {
		if err := spool.Put(run.In(key), knownFile, known); err != nil {
			return err
		}
	}
	return spool.Add(run, fileName, p)
}

// Load reads the plan in a run's folder.
func Load(run spool.Folder) (*Plan, error) { return spool.Get[*Plan](run, fileName) }

// Published reports whether the sync has published any table before. One that was only adopted has no time of reading.
func (p *Plan) Published() bool {
	return slices.ContainsFunc(p.Stale, func(t report.Table) bool { return !t.FreshAsOf.IsZero() }) ||
		slices.ContainsFunc(p.Tables, func(t Table) bool { return !t.FreshAsOf.IsZero() })
}

// Exclusive tells a source that only one recurring sync may export from one that only serves or explains others.
func (s Source) Exclusive() bool {
	return s.Lookup == nil && !s.Vanished && (s.Objects == nil || !s.Objects.IDsOnly)
}

// Source returns the source with one of the plan's keys.
func (p *Plan) Source(key string) Source {
	return p.Sources[slices.IndexFunc(p.Sources, func(s Source) bool { return s.Key == key })]
}

// Table returns the table with an id, or a zero one.
func (p *Plan) Table(id table.ID) Table {
	if i := slices.IndexFunc(p.Tables, func(t Table) bool { return t.Definition.ID == id }); i >= 0 {
		return p.Tables[i]
	}
	return Table{}
}

// Schemas lists the schemas that the run writes to.
func (p *Plan) Schemas() []string { return config.Sync{Schema: p.Schema, Layouts: p.Layouts}.Schemas() }

// Fingerprint changes with whatever decides what a sync reads and where it goes.
func Fingerprint(sync config.Sync, to config.Destination) string {
	place := ""
	if to.Fabric != nil {
		place = to.Fabric.Server + "/" + to.Fabric.Warehouse
	} else if to.DuckDB != nil {
		place = to.DuckDB.Path
	}
	selection := fmt.Sprintf("%v %q %q %q %q %q %q %q %q %q %t %t %t %d %d", sync.Layouts, to.Name, place, sync.Schema, sync.Objects, sync.Associations, sync.Events,
		sync.Lookups, sync.Exclude, sync.Properties, sync.History, sync.Archived, sync.Incremental, sync.EventsSince.Time.Unix(), sync.EventsSince.Ago)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(selection)))
}
