package config

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Operation is what a push does with each row.
type Operation string

// The operations.
const (
	Create Operation = "create"
	Update Operation = "update"
	Upsert Operation = "upsert"
	Delete Operation = "delete"
)

// RecordID is the key that stands for a record's own id.
const RecordID = "id"

// Push sends the rows of a query or a file to HubSpot. Property names are in lower case.
type Push struct {
	Job
	// Either Query and Destination, or File, is set.
	Destination, Query, File string

	Object    string
	Operation Operation
	// Key is RecordID, a unique property, or empty for a create that has none.
	Key string
	// Fields is empty if each column goes to the property of its name.
	Fields       []Field
	Associations []Link

	BatchSize, MaxErrors int
	// MaxDeletes is zero if there is no limit.
	MaxDeletes int
	// Rejects is a file, or empty for one in the spool.
	Rejects string
	// DateOrder is dmy or mdy, and DecimalMark is "." or ",". Empty leaves it to the column's values.
	DateOrder, DecimalMark string
}

// Field maps a property to a column.
type Field struct {
	Property, Column string
	// Clear has an empty value clear the property.
	Clear bool
}

// Link says which records of another type a column names.
type Link struct {
	Object, Column, Key, Label string
}

// Push returns the named push, or the only one if name is empty.
func (c *Config) Push(name string) (Push, error) {
	return choose(c, "push", name, c.Pushes, func(p Push) string { return p.Name })
}

func (c *Config) decodePushes(n node) (pushes []Push) {
	for _, entry := range n.entries() {
		if slices.ContainsFunc(c.Syncs, func(s Sync) bool { return s.Name == entry.key }) {
			entry.fail("a sync has the same name", "rename one of them")
		}
		pushes = append(pushes, c.decodePush(entry))
	}
	return pushes
}

func (c *Config) decodePush(n node) Push {
	if _, err := parseSyncName(n.key); err != nil {
		n.fail("not a valid push name", err.Error())
	}
	f := n.fields("from", "object", "operation", "key", "fields", "associations", "batch_size", "max_errors", "max_deletes", "rejects",
		"date_order", "decimal_mark", "frequency", "start", "time_zone", "stale_after", "give_up_after")
	schedule := decodeSchedule(f)
	p := Push{
		Job: Job{Name: n.key, Push: true, Manual: !f["frequency"].isSet(), Schedule: schedule,
			StaleAfter: parse(f["stale_after"], schedule.staleAfter(), parseDuration), GiveUpAfter: parse(f["give_up_after"], DefaultGiveUpAfter, parseDuration)},
		Object:       parse(f["object"].required("an object type, such as contacts"), "", parseSource),
		Operation:    Operation(parse(f["operation"], "create", among("create", "update", "upsert", "delete"))),
		Key:          parse(f["key"], "", parseKey),
		Associations: decodeLinks(f["associations"]),
		BatchSize:    parse(f["batch_size"], 100, parseCount),
		MaxErrors:    parse(f["max_errors"], 0, parseCountOrZero),
		MaxDeletes:   parse(f["max_deletes"], 0, parseCount),
		Rejects:      f["rejects"].filePath(""),
		DateOrder:    parse(f["date_order"], "", among("dmy", "mdy")),
		DecimalMark:  parse(f["decimal_mark"], "", parseDecimalMark),
	}
	if p.Key == "" && (p.Operation == Update || p.Operation == Delete) {
		p.Key = RecordID
	}
	from := f["from"].required("{file: rows.csv} or {query: SELECT …}").fields("destination", "query", "file")
	if p.Query, p.File = from["query"].text(), from["file"].filePath(""); from["query"].isBlank() == from["file"].isBlank() {
		f["from"].fail("a push has exactly one source", "give it either file or query")
	} else if p.File == "" {
		p.Destination = c.decodeDestinationName(from["destination"])
	}
	for _, entry := range f["fields"].entries() {
		p.Fields = append(p.Fields, p.decodeField(entry))
	}
	p.check(f)
	return p
}

func (p Push) check(f fields) {
	switch {
	case p.BatchSize > 100:
		f["batch_size"].fail("HubSpot takes at most 100 records in a call", "use 100 or fewer")
	case p.Operation == Upsert && p.Key == "", (p.Operation == Upsert || p.Operation == Create) && p.Key == RecordID:
		f["key"].fail("a record that may not exist yet is found by a unique property", "set it to one, such as email")
	case p.Operation == Create && !p.Manual && p.Key == "":
		f["key"].fail("a scheduled create with no key would add the same rows on every run", "set it to a unique property")
	case p.Operation == Delete && !p.Manual && p.MaxDeletes == 0:
		f["max_deletes"].fail("a scheduled delete needs a limit", "set it to the most records that one run may delete")
	case p.Operation == Delete && (len(p.Associations) > 0 || slices.ContainsFunc(p.Fields, func(field Field) bool { return field.Property != p.Key })):
		f["operation"].fail("a delete writes no fields or associations", "take them out, except for the key's column")
	case p.Manual && f["start"].isSet():
		f["start"].fail("a push runs by itself only if it has a frequency", "add one, such as `frequency: once`")
	case p.Rejects != "" && p.Rejects == p.File:
		f["rejects"].fail("this is the file that is pushed", "name another")
	}
}

func (p Push) decodeField(n node) Field {
	property, err := parseSource(n.key)
	if err != nil {
		n.fail("not a property's internal name", "the form is `property: COLUMN`, such as `firstname: First name`")
	}
	field := Field{Property: property}
	if isRecordID(field.Property) {
		field.Property = RecordID
	}
	if !n.is(yaml.MappingNode) {
		field.Column = n.text()
		return field
	}
	f := n.fields("column", "clear")
	field.Column, field.Clear = f["column"].text(), parse(f["clear"], false, parseBool)
	if field.Clear && (field.Property == p.Key || p.Operation != Update && p.Operation != Upsert) {
		f["clear"].fail("only an update or an upsert can clear a property, and never its key", "take this out")
	}
	return field
}

func decodeLinks(n node) (links []Link) {
	for _, entry := range n.entries() {
		for _, item := range entry.required("the column that names the records to link to").items() {
			link := Link{Object: entry.keyAsSource(), Key: RecordID}
			if item.is(yaml.MappingNode) {
				f := item.fields("column", "key", "label")
				link.Key, link.Label, item = parse(f["key"], RecordID, parseKey), f["label"].text(), f["column"].required("a column's name")
			}
			link.Column = item.text()
			links = append(links, link)
		}
	}
	return links
}

func isRecordID(name string) bool { return name == RecordID || name == "hs_object_id" }

func parseKey(text string) (string, error) {
	key, err := parseSource(text)
	if isRecordID(key) {
		key = RecordID
	}
	return key, err
}

func parseCountOrZero(text string) (int, error) {
	if text == "0" {
		return 0, nil
	}
	if count, err := parseCount(text); err == nil {
		return count, nil
	}
	return 0, errors.New("use a whole number from 0 up")
}

func parseDecimalMark(text string) (string, error) {
	if mark, ok := map[string]string{".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}[strings.ToLower(text)]; ok {
		return mark, nil
	}
	return "", errors.New(`use "." or ","`)
}
