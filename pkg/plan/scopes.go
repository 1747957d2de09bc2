package plan

import (
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Scopes returns the scopes that some syncs and pushes need, and those that they use if the account has them.
func Scopes(syncs []config.Sync, pushes []config.Push) (needed, optional []string) {
	needed = []string{"oauth"}
	var known catalog
	everyType := hubspot.CustomScopes()
	for _, t := range known.types() {
		everyType = append(everyType, t.Scopes()...)
	}
	for _, sync := range syncs {
		names := slices.Clone(sync.Objects)
		for _, pair := range sync.Associations {
			names = append(names, pair.From, pair.To)
		}
		for _, name := range names {
			if t, ok := known.find(name); ok {
				needed = append(needed, t.Scopes()...)
			} else if name != config.All {
				needed = append(needed, hubspot.CustomScopes()...)
			}
		}
		if slices.Contains(names, config.All) || listsAllTypes(sync) {
			optional = append(optional, everyType...)
		}
		if events, all := withoutAll(sync.Events); len(events) > 0 {
			needed = append(needed, hubspot.EventsScope)
		} else if all {
			optional = append(optional, hubspot.EventsScope)
		}
		named, all := withoutAll(sync.Lookups)
		for name, listings := range lookups {
			for _, listing := range listings {
				switch chosen := slices.Contains(named, name); {
				case chosen && listing != hubspot.Pipelines && listing != hubspot.Schemas:
					needed = append(needed, scopesOf(listing)...)
				case chosen || all && !slices.Contains(sync.Exclude, name):
					optional = append(optional, scopesOf(listing)...)
				}
			}
		}
	}
	for _, push := range pushes {
		names := []string{push.Object}
		for _, link := range push.Associations {
			names = append(names, link.Object)
		}
		for _, name := range names {
			t, ok := known.find(name)
			if !ok {
				t.Scope = strings.Join(hubspot.CustomScopes(), " and ")
			}
			needed = append(append(needed, t.Scopes()...), t.WriteScope())
		}
	}
	optional = slices.DeleteFunc(optional, func(scope string) bool { return slices.Contains(needed, scope) })
	return slices.Compact(slices.Sorted(slices.Values(needed))), slices.Compact(slices.Sorted(slices.Values(optional)))
}

func scopesOf(listing hubspot.Listing) (scopes []string) {
	if scope := listing.Rules().Scope; scope != "" {
		return []string{scope}
	}
	for _, t := range hubspot.StandardTypes() {
		if listing == hubspot.Pipelines && slices.Contains(pipelineTypes, t.ID) {
			scopes = append(scopes, t.Scopes()...)
		}
	}
	return scopes
}
