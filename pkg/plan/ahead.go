package plan

import (
	"context"
	"sync"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// ahead holds, by a source's key, a call that was begun before it was needed.
type ahead[T any] map[string]func() (T, error)

func (a ahead[T]) begin(key string, call func() (T, error)) {
	if a[key] == nil {
		a[key] = sync.OnceValues(call)
		go a[key]() //nolint:errcheck // whoever needs the result gets the error
	}
}

// or returns the call that was begun for a key, or else the given one.
func (a ahead[T]) or(key string, call func() (T, error)) func() (T, error) {
	if begun := a[key]; begun != nil {
		return begun
	}
	return call
}

// readAhead asks for the definitions of the standard types that the sync names, while the account is still being identified.
func (p *planner) readAhead(ctx context.Context) {
	p.properties, p.linkTypes = ahead[[]hubspot.Property]{}, ahead[[]hubspot.LinkType]{}
	if p.Schemas != nil && p.Schemas.Refresh != 0 {
		return // those that are kept will probably do
	}
	for _, name := range p.Sync.Objects {
		if t, ok := p.catalog.find(name); ok {
			p.properties.begin(objectsKey(t), p.readProperties(ctx, t))
		}
	}
	for _, pair := range p.Sync.Associations {
		from, fromKnown := p.catalog.find(pair.From)
		if to, toKnown := p.catalog.find(pair.To); fromKnown && toKnown {
			p.linkTypes.begin(pairKey(from, to), p.readLinkTypes(ctx, from, to))
		}
	}
}

func (p *planner) readProperties(ctx context.Context, t hubspot.ObjectType) func() ([]hubspot.Property, error) {
	return p.properties.or(objectsKey(t), func() ([]hubspot.Property, error) { return p.HubSpot.Properties(ctx, t.ID) })
}

func (p *planner) readLinkTypes(ctx context.Context, from, to hubspot.ObjectType) func() ([]hubspot.LinkType, error) {
	return p.linkTypes.or(pairKey(from, to), func() ([]hubspot.LinkType, error) { return p.HubSpot.LinkTypes(ctx, from.ID, to.ID) })
}
