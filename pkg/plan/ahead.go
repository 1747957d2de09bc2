package plan

import (
	"context"
	"sync"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// calls makes each of its calls once, whoever asks first.
type calls[T any] struct{ byKey sync.Map }

func (c *calls[T]) once(key string, call func() (T, error)) func() (T, error) {
	first, _ := c.byKey.LoadOrStore(key, sync.OnceValues(call))
	return first.(func() (T, error))
}

// readAhead asks for the definitions of the standard types that the sync names, while the account is still being identified.
func (p *planner) readAhead(ctx context.Context) {
	if p.Schemas != nil && p.Schemas.Refresh != 0 {
		return // those that are kept will probably do
	}
	for _, name := range p.Sync.Objects {
		if t, ok := p.catalog.find(name); ok {
			go p.readProperties(ctx, t)() //nolint:errcheck // whoever needs the result gets the error
		}
	}
	for _, pair := range p.Sync.Associations {
		from, fromKnown := p.catalog.find(pair.From)
		if to, toKnown := p.catalog.find(pair.To); fromKnown && toKnown {
			go p.readLinkTypes(ctx, from, to)() //nolint:errcheck // likewise
		}
	}
}

func (p *planner) readProperties(ctx context.Context, t hubspot.ObjectType) func() ([]hubspot.Property, error) {
	return p.properties.once(objectsKey(t), func() ([]hubspot.Property, error) { return p.HubSpot.Properties(ctx, t.ID) })
}

func (p *planner) readLinkTypes(ctx context.Context, from, to hubspot.ObjectType) func() ([]hubspot.LinkType, error) {
	return p.linkTypes.once(pairKey(from, to), func() ([]hubspot.LinkType, error) { return p.HubSpot.LinkTypes(ctx, from.ID, to.ID) })
}
