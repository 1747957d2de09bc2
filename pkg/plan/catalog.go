package plan

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
)

// catalog is the types that an account has. A list that HubSpot refuses to
// give leaves its error, which fails only the sources that depend on it.
type catalog struct {
	custom    []hubspot.ObjectType
	customErr error
	events    []string
	eventsErr error
}

var (
	typeID       = regexp.MustCompile(`^\d+-\d+$`)
	eventName    = regexp.MustCompile(`^(e|pe\d+|ae\d+)_`)
	customPrefix = regexp.MustCompile(`^p\d*_`)
)

// aliases are HubSpot's everyday names for types whose internal name differs.
var aliases = map[string]string{"goals": "goal_targets", "payments": "commerce_payments"}

func (c *catalog) readCustomTypes(ctx context.Context, client *hubspot.Client, sync config.Sync) error {
	names := slices.Concat(sync.Objects, sync.Exclude)
	for _, pair := range sync.Associations {
		names = append(names, pair.From, pair.To)
	}
	notStandard := func(name string) bool {
		_, ok := c.find(name)
		return !ok
	}
	// Events name their object's type, and may be about a custom one.
	if len(sync.Events) == 0 && !listsAllTypes(sync) && !slices.ContainsFunc(names, notStandard) {
		return nil
	}
	c.custom, c.customErr = client.CustomTypes(ctx)
	return unlessRefused(c.customErr)
}

func (c *catalog) readEventTypes(ctx context.Context, client *hubspot.Client, sync config.Sync) error {
	if len(sync.Events) == 0 {
		return nil
	}
	c.events, c.eventsErr = client.EventTypes(ctx)
	return unlessRefused(c.eventsErr)
}

func unlessRefused(err error) error {
	if hubspot.Permanent(err) && !errors.Is(err, hubspot.ErrUnauthorized) {
		return nil
	}
	return err
}

// remember adds the custom types that were published before and have gone since.
func (c *catalog) remember(p past) {
	for _, source := range p.sources() {
		for _, t := range source.Custom {
			if _, ok := c.find(t.ID); !ok {
				c.custom = append(c.custom, t)
			}
		}
	}
}

func (c *catalog) types() []hubspot.ObjectType {
	return slices.Concat(hubspot.StandardTypes(), c.custom)
}

// find resolves a name or id. A custom type that has a standard type's name is
// reached by its id, or with the prefix p_.
func (c *catalog) find(name string) (hubspot.ObjectType, bool) {
	for _, matches := range []func(hubspot.ObjectType) bool{
		func(t hubspot.ObjectType) bool { return t.ID == name || strings.EqualFold(t.Name, name) },
		func(t hubspot.ObjectType) bool {
			return t.Custom() && strings.EqualFold(t.Name, customPrefix.ReplaceAllString(name, ""))
		},
		func(t hubspot.ObjectType) bool { return t.Name == aliases[name] },
	} {
		types := c.types()
		if i := slices.IndexFunc(types, matches); i >= 0 {
			return types[i], true
		}
	}
	return hubspot.ObjectType{}, false
}

// nameOf returns the name that selects a type, which is its id if another type has its own.
func (c *catalog) nameOf(t hubspot.ObjectType) string {
	if found, _ := c.find(t.Name); found.ID != t.ID || t.Name == config.All {
		return t.ID
	}
	return t.Name
}

func (c *catalog) names() []string {
	var names []string
	for _, t := range c.types() {
		names = append(names, t.Name)
	}
	return names
}

// idsByEventName maps the names that events give their object's type to ids.
func (c *catalog) idsByEventName() map[string]string {
	ids := map[string]string{}
	for _, t := range slices.Backward(c.types()) {
		ids[strings.ToUpper(t.Singular)] = t.ID
	}
	return ids
}

// FindType resolves the name or id of an object type. An unknown one is a *config.Error.
func FindType(ctx context.Context, client *hubspot.Client, name string) (hubspot.ObjectType, error) {
	var c catalog
	if err := c.readCustomTypes(ctx, client, config.Sync{Objects: []string{name}}); err != nil {
		return hubspot.ObjectType{}, err
	}
	t, ok := c.find(name)
	if ok {
		return t, nil
	}
	cause := fmt.Sprintf("the account has no object type %q", name)
	if c.customErr != nil {
		cause += fmt.Sprintf(" among the standard ones (%v)", c.customErr)
	}
	return t, &config.Error{Cause: cause, Fix: config.Suggest(name, c.names(), "see `hubweave discover` for the names")}
}
