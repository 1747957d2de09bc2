package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
)

// lookups holds the listings that feed each lookup. Its table is in the layout.
var lookups = map[string][]hubspot.Listing{
	"owners":                  {hubspot.Owners},
	"teams":                   {hubspot.Teams},
	"users":                   {hubspot.Users},
	"roles":                   {hubspot.Roles},
	"pipelines":               {hubspot.Pipelines},
	"pipeline_stages":         {hubspot.Pipelines},
	"property_definitions":    {hubspot.Definitions},
	"property_options":        {hubspot.Definitions},
	"object_type_definitions": {hubspot.BuiltInTypes, hubspot.Schemas},
	"lists":                   {hubspot.Lists},
	"list_memberships":        {hubspot.Memberships},
	"marketing_emails":        {hubspot.MarketingEmails},
	"email_events":            {hubspot.EmailEvents},
	"forms":                   {hubspot.Forms},
	"form_submissions":        {hubspot.Submissions},
}

// LookupNames lists the lookups.
func LookupNames() []string { return slices.Sorted(maps.Keys(lookups)) }

// pipelineTypes are deals, tickets and leads.
var pipelineTypes = []string{"0-3", "0-5", "0-136"}

// listsAllTypes reports whether the sync has definitions of properties and no objects to narrow them to.
func listsAllTypes(sync config.Sync) bool {
	return len(sync.Objects) == 0 && slices.ContainsFunc(sync.Lookups, func(name string) bool {
		return name == config.All || slices.Contains(lookups[name], hubspot.Definitions)
	})
}

func (p *planner) selectLookups() error {
	named, all := withoutAll(p.Sync.Lookups)
	for _, name := range named {
		if lookups[name] == nil {
			return p.badInput("lookups", fmt.Sprintf("there is no lookup %q", name), config.Suggest(name, LookupNames(), "use one of "+strings.Join(LookupNames(), ", ")))
		}
	}
	for _, name := range LookupNames() {
		if chosen := slices.Contains(named, name); chosen || all && !p.excluded[name] {
			for _, listing := range lookups[name] {
				types := p.typesOf(listing)
				for _, t := range types {
					// An account need not have each type, nor custom ones.
					p.selectLookup(name, listing, t, !chosen || len(types) > 1 || listing == hubspot.Schemas)
				}
			}
		}
	}
	return nil
}

// typesOf returns the types that a listing is read for, or one zero type.
func (p *planner) typesOf(listing hubspot.Listing) (types []hubspot.ObjectType) {
	if listing != hubspot.Pipelines && listing != hubspot.Definitions {
		return []hubspot.ObjectType{{}}
	}
	for _, t := range p.catalog.types() {
		selected := p.source(objectsKey(t))
		switch {
		case p.excluded[objectsKey(t)]:
		case listing == hubspot.Pipelines && slices.Contains(pipelineTypes, t.ID),
			listing == hubspot.Definitions && (len(p.Sync.Objects) == 0 || selected != nil && !selected.Objects.IDsOnly && (selected.absent == nil || p.past.has(lookupKey(listing, t)))):
			types = append(types, t)
		}
	}
	return types
}

func lookupKey(listing hubspot.Listing, t hubspot.ObjectType) string {
	return strings.TrimSuffix("lookup_"+strings.ReplaceAll(string(listing), " ", "_")+"_"+t.ID, "_")
}

func (p *planner) selectLookup(name string, listing hubspot.Listing, t hubspot.ObjectType, optional bool) {
	key := lookupKey(listing, t)
	if source := p.source(key); source != nil {
		source.Lookup.Names, source.optional = append(source.Lookup.Names, name), source.optional && optional
		return
	}
	lookup, label := &extract.Lookup{Listing: listing, Names: []string{name}, Type: t}, name
	switch {
	case t.ID != "":
		label = string(listing) + " of " + t.Name
	case len(lookups[name]) > 1:
		label = string(listing)
	case listing == hubspot.EmailEvents:
		lookup.Since = p.eventsSince()
	case listing.Rules().Parent != "":
		before, at := p.past.find(key)
		lookup.Served, lookup.Unserved = at, before.Unserved
		for _, entry := range p.Sync.Exclude {
			if id, ok := strings.CutPrefix(entry, name+":"); ok {
				lookup.Excluded = append(lookup.Excluded, id)
			}
		}
	}
	p.add(Source{Key: key, Label: label, Lookup: lookup, optional: optional})
}
