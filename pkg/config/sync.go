package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

var (
	parseSyncName = matching(`^[a-z0-9_]{1,64}$`, "use 1 to 64 of a-z, 0-9 and _")
	parseSchema   = matching(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`, "use 1 to 128 letters, digits or _, and do not start with a digit")
	sourcePattern = regexp.MustCompile(`^[^\s\p{C}\p{Z},:;/\\"'“”‘’]+$`)
)

func (c *Config) decodeSyncs(n node) []Sync {
	type place struct{ warehouse, schema string }
	owners := map[place]string{}
	var syncs []Sync
	for _, entry := range n.entries() {
		s := c.decodeSync(entry)
		if n.invalid != nil {
			return nil
		}
		for _, schema := range s.Schemas() {
			at := place{c.warehouseOf(s.Destination), strings.ToLower(schema)}
			if owner, taken := owners[at]; owner == s.Name {
				entry.fail("two of its layouts have the schema "+schema, "give each its own")
			} else if taken {
				entry.fail(fmt.Sprintf("the sync %q writes to the same schema in the same database", owner),
					"give one of them another schema or destination")
			}
			owners[at] = s.Name
		}
		syncs = append(syncs, s)
	}
	return syncs
}

// warehouseOf identifies the database behind a destination, as two may name the same one.
func (c *Config) warehouseOf(destination string) string {
	switch d := c.destinations[destination].value; {
	case d.DuckDB != nil && d.DuckDB.Path != "":
		return d.DuckDB.Path
	case d.Fabric != nil && d.Fabric.Server != "" && d.Fabric.Warehouse != "":
		return d.Fabric.Server + "/" + d.Fabric.Warehouse
	}
	return destination
}

func (c *Config) decodeSync(n node) Sync {
	if _, err := parseSyncName(n.key); err != nil {
		n.fail("not a valid sync name", err.Error())
	}
	f := n.fields("destination", "schema", "objects", "associations", "events", "lookups", "exclude", "archived", "properties", "history",
		"events_since", "frequency", "start", "time_zone", "stale_after", "give_up_after", "publish", "layouts", "fivetran", "mode", "lookback", "full_every")
	schedule := decodeSchedule(f)
	s := Sync{
		Name:         n.key,
		Destination:  c.decodeDestinationName(f["destination"]),
		Schema:       parse(f["schema"], "hubspot_data_out_"+n.key, parseSchema),
		Layouts:      decodeLayouts(f, n.key),
		Objects:      decodeNames(f["objects"]),
		Associations: decodeAssociations(f["associations"]),
		Events:       decodeNames(f["events"]),
		Lookups:      decodeNames(f["lookups"]),
		Exclude:      decodeExclude(f["exclude"]),
		Archived:     parse(f["archived"], false, parseBool),
		Properties:   decodeProperties(f["properties"]),
		History:      parse(f["history"], true, parseBool),
		EventsSince:  parse(f["events_since"], Since{}, sinceIn(schedule.TimeZone)),
		Schedule:     schedule,
		StaleAfter:   parse(f["stale_after"], schedule.staleAfter(), parseDuration),
		PublishRows:  parse(f["publish"], "rename", among("rename", "rows")) == "rows",
		Incremental:  parse(f["mode"], "snapshot", among("snapshot", "incremental")) == "incremental",
		Lookback:     parse(f["lookback"], time.Hour, parseDuration),
		FullEvery:    parse(f["full_every"], day, parseDuration),
		GiveUpAfter:  parse(f["give_up_after"], DefaultGiveUpAfter, parseDuration),
	}
	if len(s.Objects)+len(s.Associations)+len(s.Events)+len(s.Lookups) == 0 {
		n.fail("the sync selects nothing", "add objects, associations, events or lookups, such as objects: [contacts]")
	}
	if s.Archived && len(s.Objects) == 0 {
		f["archived"].fail("the sync has no objects whose archived records could be read", "add objects, or take this out")
	}
	return s
}

func decodeLayouts(f fields, sync string) Layouts {
	var names []string
	for _, item := range f["layouts"].items() {
		names = append(names, parse(item, nil, listOf(func(text string) (string, error) {
			return among("data_out", "typed", "fivetran")(strings.TrimSpace(text))
		}))...)
	}
	layouts := Layouts{DataOut: len(names) == 0 || slices.Contains(names, "data_out"), Typed: slices.Contains(names, "typed")}
	schemas := f["fivetran"].fields("schema", "mart_schema")
	if slices.Contains(names, "fivetran") {
		layouts.Fivetran = parse(schemas["schema"], "hubspot_fivetran_"+sync, parseSchema)
		layouts.Marts = parse(schemas["mart_schema"], "hubspot_mart_"+sync, parseSchema)
	} else if f["fivetran"].isSet() {
		f["fivetran"].fail("the sync does not have this layout", "add fivetran to layouts, or take this out")
	}
	return layouts
}

func (c *Config) decodeDestinationName(n node) string {
	name := n.text()
	if _, ok := c.destinations[strings.ToLower(name)]; ok {
		return strings.ToLower(name)
	}
	i, cause, fix := pick("destination", name, c.destinationNames)
	if i >= 0 {
		return c.destinationNames[i]
	}
	if name != "" {
		cause = n.quoted() + " is not a destination"
	}
	n.fail(cause, fix)
	return ""
}

func decodeNames(n node) []string {
	var names []string
	for _, item := range n.items() {
		names = append(names, parse(item, nil, listOf(parseSource))...)
	}
	return distinct(names)
}

func decodeAssociations(n node) []Association { return decodePairs(n, parseAssociation) }

// decodeExclude reads a list in which names and pairs are mixed.
func decodeExclude(n node) []string {
	var names []string
	for _, pair := range decodePairs(n, func(text string) (Association, error) {
		if strings.Contains(text, ":") {
			return parseAssociation(text)
		}
		name, err := parseSource(text)
		return Association{From: name}, err
	}) {
		names = append(names, strings.TrimSuffix(pair.String(), ":"))
	}
	return names
}

func decodePairs(n node, convert func(string) (Association, error)) []Association {
	var pairs []Association
	for _, item := range n.items() {
		if !item.is(yaml.MappingNode) {
			pairs = append(pairs, parse(item, nil, listOf(convert))...)
			continue
		}
		// With a space after its colon, a pair is a mapping to YAML.
		for _, entry := range item.entries() {
			from := entry.keyAsSource()
			for _, to := range decodeNames(entry.required("the object type at the other end, as in contacts:companies")) {
				pairs = append(pairs, Association{From: from, To: to})
			}
		}
	}
	return distinct(pairs)
}

func decodeProperties(n node) map[string][]string {
	properties := map[string][]string{}
	for _, entry := range n.entries() {
		source, names := entry.keyAsSource(), decodeNames(entry)
		if len(names) == 0 {
			entry.fail("the list of properties is empty", "name some, or remove the key to get them all")
		}
		if !slices.Equal(names, []string{All}) {
			properties[source] = names
		}
	}
	return properties
}

func (n node) keyAsSource() string {
	source, err := parseSource(n.key)
	if err != nil {
		n.fail("not a valid name", err.Error())
	}
	return source
}

// parseSource checks only the form of a name: the account decides which exist.
func parseSource(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if !sourcePattern.MatchString(name) {
		return "", errors.New("use HubSpot's internal names, such as line_items, with commas between them")
	}
	return name, nil
}

func parseAssociation(text string) (Association, error) {
	if strings.EqualFold(strings.TrimSpace(text), All) {
		return AllPairs, nil
	}
	left, right, _ := strings.Cut(text, ":")
	from, fromErr := parseSource(left)
	to, toErr := parseSource(right)
	if fromErr != nil || toErr != nil {
		return Association{}, errors.New("use two object types with a colon between them, such as contacts:companies")
	}
	return Association{From: from, To: to}, nil
}

// listOf extends convert to "a, b", which is a list without its brackets.
func listOf[T any](convert func(string) (T, error)) func(string) ([]T, error) {
	return func(text string) ([]T, error) {
		var values []T
		for part := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
			value, err := convert(part)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		return values, nil
	}
}

func distinct[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(values, func(value T) bool {
		repeat := seen[value]
		seen[value] = true
		return repeat
	})
}
