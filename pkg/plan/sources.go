package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/table"
)

// A key is also the name of the source's folder in the spool.
func objectsKey(t hubspot.ObjectType) string     { return "objects_" + t.ID }
func archivedKey(t hubspot.ObjectType) string    { return "archived_" + t.ID }
func pairKey(from, to hubspot.ObjectType) string { return "links_" + from.ID + "_" + to.ID }
func eventsKey(eventType string) string {
	return "events_" + url.PathEscape(strings.ToLower(eventType))
}

// selectSources resolves the names in the configuration.
func (p *planner) selectSources(ctx context.Context) error {
	if err := p.resolveExclude(); err != nil {
		return err
	}
	objects, allObjects := withoutAll(p.Sync.Objects)
	allPairs := slices.Contains(p.Sync.Associations, config.AllPairs)
	if allObjects || allPairs {
		if err := p.survey(ctx); err != nil {
			return err
		}
	}
	for _, name := range objects {
		t, unreadable, err := p.objectType("objects", name)
		if err != nil {
			return err
		}
		source := p.objectsSource(t)
		source.Error = unreadable
		p.add(source)
	}
	if allObjects {
		p.selectAllObjects()
	}
	for _, pair := range p.Sync.Associations {
		if pair != config.AllPairs {
			if err := p.selectPair(pair); err != nil {
				return err
			}
		}
	}
	if allPairs {
		p.selectAllPairs()
	}
	events, allEvents := withoutAll(p.Sync.Events)
	for _, name := range events {
		if err := p.selectEvents(name, false); err != nil {
			return err
		}
	}
	if allEvents {
		if err := p.selectAllEvents(); err != nil {
			return err
		}
	}
	if err := p.chooseProperties(); err != nil {
		return err
	}
	if p.Sync.Archived {
		p.selectArchived()
	}
	return p.selectLookups()
}

func (p *planner) objectsSource(t hubspot.ObjectType) Source {
	return Source{Key: objectsKey(t), Label: t.Name, Objects: &extract.Objects{Type: t, History: p.Sync.History}}
}

// selectArchived adds the recycle bin of each selected type.
func (p *planner) selectArchived() {
	for _, live := range p.plan.Sources {
		if live.Objects != nil && !live.Objects.IDsOnly && (live.absent == nil || p.past.has(archivedKey(live.Objects.Type))) {
			t := live.Objects.Type
			p.add(Source{Key: archivedKey(t), Label: "archived " + t.Name, Error: live.Error,
				Objects: &extract.Objects{Type: t, Archived: true}, optional: true})
		}
	}
}

// add leaves out a source that is there already, perhaps by another name.
func (p *planner) add(source Source) {
	if p.source(source.Key) == nil {
		p.plan.Sources = append(p.plan.Sources, source)
	}
}

func (p *planner) source(key string) *Source {
	if i := slices.IndexFunc(p.plan.Sources, func(s Source) bool { return s.Key == key }); i >= 0 {
		return &p.plan.Sources[i]
	}
	return nil
}

// objectType resolves a name. If only the refused list of custom types could
// tell, it returns a stand-in, and why that cannot be read.
func (p *planner) objectType(setting, name string) (t hubspot.ObjectType, unreadable string, err error) {
	if t, ok := p.catalog.find(name); ok {
		return t, "", nil
	}
	nearest, misspelt := config.Nearest(name, p.catalog.names())
	if p.catalog.customErr != nil && (typeID.MatchString(name) || !misspelt) {
		standIn := strings.ToLower(table.Identifier(name))
		return hubspot.ObjectType{ID: standIn, Name: standIn, Singular: standIn},
			fmt.Sprintf("%s is not a standard object type, and the custom ones cannot be listed: %v", name, p.catalog.customErr), nil
	}
	fix := "use one of " + strings.Join(p.catalog.names(), ", ")
	if misspelt {
		fix = fmt.Sprintf("did you mean %q?", nearest)
	}
	return t, "", p.badInput(setting, fmt.Sprintf("the account has no object type %q", name), fix)
}

func (p *planner) selectPair(pair config.Association) error {
	from, fromUnreadable, err := p.objectType("associations", pair.From)
	if err != nil {
		return err
	}
	to, toUnreadable, err := p.objectType("associations", pair.To)
	if err != nil {
		return err
	}
	p.addPair(Source{Pair: &extract.Pair{From: from, To: to}, Error: cmp.Or(fromUnreadable, toUnreadable)}, fromUnreadable)
	return nil
}

// addPair also adds the source of the ids that a pair follows.
func (p *planner) addPair(pair Source, fromUnreadable string) {
	from, to := pair.Pair.From, pair.Pair.To
	pair.Key, pair.Label, pair.Follows = pairKey(from, to), from.Name+":"+to.Name, objectsKey(from)
	p.add(idsSource(from, fromUnreadable))
	p.add(pair)
}

func idsSource(t hubspot.ObjectType, unreadable string) Source {
	return Source{Key: objectsKey(t), Label: t.Name + " (ids)", Error: unreadable, Objects: &extract.Objects{Type: t, IDsOnly: true}}
}

// eventsSince is the first millisecond of events to read, or zero for all time.
func (p *planner) eventsSince() int64 {
	if since := p.Sync.EventsSince.At(p.plan.Started); !since.IsZero() {
		return since.UnixMilli()
	}
	return 0
}

func (p *planner) selectEvents(name string, optional bool) error {
	source := Source{Key: eventsKey(name), Label: name, optional: optional,
		Events: &extract.Events{Type: name, Since: p.eventsSince(), TypeIDs: p.catalog.idsByEventName()}}
	i := slices.IndexFunc(p.catalog.events, func(known string) bool { return strings.EqualFold(known, name) })
	switch {
	case i >= 0:
		source.Events.Type = p.catalog.events[i]
	case p.catalog.eventsErr != nil:
		source.Error = fmt.Sprintf("%s: %v", name, p.catalog.eventsErr)
	case p.past.has(source.Key):
		source.Error = fmt.Sprintf("HubSpot no longer has the event type %s; take it out of `events`, or add it to `exclude`, to leave its table as it is", name)
	default:
		return p.badInput("events", fmt.Sprintf("the account has no event type %q", name), config.Suggest(name, p.catalog.events, "use its internal name, such as e_visited_page"))
	}
	p.add(source)
	return nil
}

// chooseProperties gives each source its list from the `properties` setting.
func (p *planner) chooseProperties() error {
	for _, name := range slices.Sorted(maps.Keys(p.Sync.Properties)) {
		source := p.source(eventsKey(name))
		if t, ok := p.catalog.find(name); ok && source == nil {
			source = p.source(objectsKey(t))
		}
		switch {
		case source != nil && (source.Events != nil || !source.Objects.IDsOnly):
			source.Chosen = slices.Compact(slices.Sorted(slices.Values(slices.Concat(source.Chosen, p.Sync.Properties[name]))))
		case !slices.Contains(p.Sync.Objects, name): // else it is a stand-in, which fails anyway
			return p.badInput("properties", fmt.Sprintf("%q is not among the sync's objects or events", name),
				config.Suggest(name, slices.Concat(p.Sync.Objects, p.Sync.Events), "select it there, or take it out here"))
		}
	}
	return nil
}
