// Package config reads hubweave.yaml, with its environment variables and
// secret files, into validated values.
package config

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"
)

// FileName is the configuration file's usual name.
const FileName = "hubweave.yaml"

// Config is one HubSpot account's configuration. Defaults are filled in and
// paths are absolute. It does not change once loaded.
type Config struct {
	// File is the file that was read, or empty for Default.
	File string
	// Dir is the folder that relative paths start from.
	Dir string
	// Name begins every workflow id, schedule id and task queue.
	Name  string
	Spool Spool
	// Syncs and Pushes are in the file's order.
	Syncs  []Sync
	Pushes []Push

	hubspot          deferred[HubSpot]
	notify           deferred[Notify]
	serve            deferred[Serve]
	destinations     map[string]deferred[Destination]
	destinationNames []string
}

// deferred is a section whose missing variable or secret file matters only to
// the commands that use the section.
type deferred[T any] struct {
	value T
	err   error
}

func (d deferred[T]) get() (T, error) {
	if d.err != nil {
		var zero T
		return zero, d.err
	}
	return d.value, nil
}

// HubSpot says how to reach the account.
type HubSpot struct {
	// Token is empty where OAuth is set.
	Token Secret
	OAuth *OAuth
	// BaseURL has no trailing slash.
	BaseURL string
	Limits  Limits
	// PageSize is the most records to ask for in one call, or zero for HubSpot's own caps.
	PageSize int
	// SchemaRefresh is how long definitions are used before they are read again.
	SchemaRefresh time.Duration
}

// Never is the SchemaRefresh that keeps definitions for good.
const Never = time.Duration(math.MaxInt64)

// Limits bounds the calls to HubSpot.
type Limits struct {
	// Per10s and AssociationsPer10s are zero when they are to be learnt from replies.
	Per10s             int
	AssociationsPer10s int
	// SearchPerSecond is 4 by default.
	SearchPerSecond float64
	// DailyShare is the part of the account's daily quota after which a run
	// waits for the reset, 0.8 by default.
	DailyShare float64
}

// Destination is a warehouse. Exactly one of Fabric and DuckDB is set.
type Destination struct {
	Name   string
	Fabric *Fabric
	DuckDB *DuckDB
}

// Fabric is a Microsoft Fabric Warehouse and the service principal that loads it.
type Fabric struct {
	// Auth decides which of the next six are set.
	Auth                Auth
	TenantID            string
	ClientID            string
	ClientSecret        Secret
	CertificateFile     string
	CertificatePassword Secret
	TokenFile           string

	// Server is the SQL endpoint, as "host" or "host:port".
	Server    string
	Warehouse string

	// The rest are empty unless the file sets them.
	WorkspaceID      string
	StagingLakehouse string
	Load             string // auto, copy_into, bulk_copy or insert
	CAFile           string
	Endpoints        Endpoints
}

// Endpoints replace the public cloud's URLs. They have no trailing slash.
type Endpoints struct {
	Login   string
	API     string
	OneLake string
}

// DuckDB is a local database file.
type DuckDB struct {
	Path string
}

// DefaultGiveUpAfter is the GiveUpAfter of a sync that sets none.
const DefaultGiveUpAfter = 15 * time.Minute

// Sync is a selection of HubSpot data, where it goes and when. Source and
// property names are in lower case and free of repeats.
type Sync struct {
	Name string
	// Destination is the name to pass to Config.Destination.
	Destination string
	// Schema is hubspot_data_out_<Name> by default.
	Schema string

	// Layouts is DataOut alone by default.
	Layouts Layouts
	// Objects holds names or type ids. It, Events and Lookups may hold All, and
	// Associations may hold AllPairs.
	Objects      []string
	Associations []Association
	Events       []string
	Lookups      []string
	// Exclude holds what All is not to stand for: the names of sources, and pairs as "from:to".
	Exclude []string
	// Archived adds the records in the recycle bin.
	Archived bool
	// Properties narrows an object or event type to some of its properties.
	// Keys are as typed, so one may be a type id where Objects has the name;
	// only the account can tell whether a key is among the selected sources.
	Properties map[string][]string
	// History is true by default.
	History     bool
	EventsSince Since
	// PublishRows keeps each table and replaces its rows, where otherwise a new table takes its name.
	PublishRows bool

	// Incremental reads only what has changed since Lookback before the last
	// run, and everything once FullEvery has passed.
	Incremental         bool
	Lookback, FullEvery time.Duration

	Schedule Schedule
	// StaleAfter is how long the sync may go without a success before it is
	// overdue, or zero for no limit. By default it is one and a half times the
	// longest gap between two runs, and zero for Once.
	StaleAfter time.Duration
	// GiveUpAfter is how long a step may go without progress, 15 minutes by default.
	GiveUpAfter time.Duration
}

// Layouts says which arrangements of tables a sync fills.
type Layouts struct {
	DataOut bool `json:"data_out,omitzero"`
	Typed   bool `json:"typed,omitzero"`
	// Fivetran and Marts are the schemas of that layout, or empty without it.
	Fivetran string `json:"fivetran,omitzero"`
	Marts    string `json:"marts,omitzero"`
}

// Schemas lists the schemas that the sync writes to.
func (s Sync) Schemas() []string {
	if s.Layouts.Fivetran == "" {
		return []string{s.Schema}
	}
	return []string{s.Schema, s.Layouts.Fivetran, s.Layouts.Marts}
}

// Association is a directed pair of object types, each a name or a type id.
type Association struct {
	From, To string
}

// All stands for everything of its kind that the token can read.
const All = "all"

// AllPairs is All among associations.
var AllPairs = Association{All, All}

// String returns the pair as the file spells it.
func (a Association) String() string { return a.From + ":" + a.To }

// StateDir returns the folder for hubweave's own state, beside the file.
func (c *Config) StateDir() string { return filepath.Join(c.Dir, ".hubweave") }

// HubSpot returns the account's settings, or the reason that its token or
// another of its values is not available.
func (c *Config) HubSpot() (HubSpot, error) { return c.hubspot.get() }

// DestinationNames lists the destinations in the file's order.
func (c *Config) DestinationNames() []string { return c.destinationNames }

// Destination returns the named destination, or the only one if name is empty.
// It fails if a variable or secret file that the destination needs is missing.
func (c *Config) Destination(name string) (Destination, error) {
	name, err := choose(c, "destination", name, c.destinationNames, func(name string) string { return name })
	if err != nil {
		return Destination{}, err
	}
	return c.destinations[name].get()
}

// Sync returns the named sync, or the only one if name is empty.
func (c *Config) Sync(name string) (Sync, error) {
	if push, err := c.Push(name); name != "" && err == nil {
		return Sync{}, &Error{Cause: push.Name + " is a push, and not a sync", Fix: "use `hubweave push " + push.Name + "`"}
	}
	return choose(c, "sync", name, c.Syncs, func(s Sync) string { return s.Name })
}

func choose[T any](c *Config, kind, name string, all []T, nameOf func(T) string) (chosen T, err error) {
	names := make([]string, len(all))
	for i, each := range all {
		names[i] = nameOf(each)
	}
	i, cause, fix := pick(kind, name, names)
	if i < 0 {
		return chosen, &Error{File: c.File, Cause: cause, Fix: fix}
	}
	return all[i], nil
}

// pick finds name among names in any letter case, or the only entry if name is
// empty. Failing that, it returns -1 with the cause and the fix.
func pick(kind, name string, names []string) (i int, cause, fix string) {
	for i, candidate := range names {
		if strings.EqualFold(candidate, name) || (name == "" && len(names) == 1) {
			return i, "", ""
		}
	}
	plural := strings.Replace(kind+"s", "shs", "shes", 1)
	switch {
	case len(names) == 0:
		return -1, "there is no " + kind, "add one under " + plural
	case name == "":
		cause = fmt.Sprintf("there are %d %s", len(names), plural)
	default:
		cause = fmt.Sprintf("there is no %s named %q", kind, name)
	}
	return -1, cause, "name one of: " + strings.Join(names, ", ")
}
