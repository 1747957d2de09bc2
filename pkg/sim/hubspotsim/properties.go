package hubspotsim

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// The values of Property.Sensitivity.
const (
	NonSensitive    = "non_sensitive"
	Sensitive       = "sensitive"
	HighlySensitive = "highly_sensitive"
)

// Property defines a property of an object type. Only Name is required.
type Property struct {
	Name        string
	Label       string
	Type        string // default "string"
	FieldType   string // by default the usual one for Type
	Options     []string
	Sensitivity string // default NonSensitive
	Calculated  bool
	Hidden      bool
	Unique      bool
	Archived    bool
	Fill        float64 // share of generated records that have a value
}

const (
	idProperty       = "hs_object_id"
	mergedIDs        = "hs_merged_object_ids"
	mergedContactIDs = "hs_calculated_merged_vids"
	readTimeField    = "calculation_read_time"
)

// property is a definition and the recipe for its generated values.
type property struct {
	Property
	generate      generator
	revisions     float64 // mean; zero for the type's
	clearable     bool    // the newest revision is sometimes a clearing
	system        bool    // derived from the record itself: always set, never edited
	builtIn       bool
	byDefault     bool // returned when a request names no properties
	tracksChanges bool // it is the modification time

	salt   uint64
	filled odds
	fewest int  // revisions that every value has
	extra  odds // of one revision more
}

var usualFieldTypes = map[string]string{
	"number": "number", "bool": "booleancheckbox", "date": "date", "datetime": "date",
	"enumeration": "select", "phone_number": "phonenumber",
}

func (t *objectType) addProperty(p property) *property {
	p.Type = cmp.Or(p.Type, "string")
	p.FieldType = cmp.Or(p.FieldType, usualFieldTypes[p.Type], "text")
	p.Label = cmp.Or(p.Label, strings.ReplaceAll(p.Name, "_", " "))
	p.Sensitivity = cmp.Or(p.Sensitivity, NonSensitive)
	if p.generate == nil {
		p.generate = generatorFor(p.Property)
	}
	mean := max(cmp.Or(p.revisions, t.spec.Revisions), 1)
	p.salt, p.filled = hashOf(t.seed, p.Name), oddsOf(p.Fill)
	p.fewest, p.extra = int(mean), oddsOf(mean-float64(int(mean)))
	t.properties = append(t.properties, &p)
	if !p.Archived {
		t.byName[p.Name] = &p
	}
	t.templates.Clear()
	return &p
}

func (t *objectType) defineProperties() {
	t.defineSystemProperties()
	for _, p := range familiarProperties(t.typeInfo) {
		p.builtIn = !t.custom()
		t.addProperty(p)
	}
	if t.spec.Awkward {
		for _, p := range awkwardProperties() {
			t.addProperty(p)
		}
	}
	for _, p := range t.spec.Extra {
		if t.byName[p.Name] != nil {
			panic(fmt.Sprintf("hubspotsim: %s already has the property %q", t.name, p.Name))
		}
		t.addProperty(property{Property: p})
	}
	t.defineMadeUpProperties()
}

func (t *objectType) defineSystemProperties() {
	system := func(name, kind string, g generator) *property {
		return t.addProperty(property{Property: Property{Name: name, Type: kind, Fill: 1}, generate: g, system: true, builtIn: true})
	}
	unset := func(name, kind string) {
		t.addProperty(property{Property: Property{Name: name, Type: kind, Hidden: true}, builtIn: true})
	}
	created, modified := "hs_createdate", "hs_lastmodifieddate"
	if t.id == contactsID || t.id == companiesID || t.id == dealsID || t.id == ticketsID {
		created = "createdate"
	}
	if t.id == contactsID {
		// Contacts define the usual name too, so filtering on it finds nothing and raises no error.
		unset(modified, "datetime")
		unset(mergedContactIDs, "enumeration")
		modified = "lastmodifieddate"
	}
	unset(mergedIDs, "enumeration")
	t.key = system(idProperty, "number", func(b []byte, r *record, _ uint64) []byte { return strconv.AppendInt(b, r.id, 10) })
	t.created = system(created, "datetime", func(b []byte, r *record, _ uint64) []byte { return appendTime(b, r.created) })
	t.modified = system(modified, "datetime", func(b []byte, r *record, _ uint64) []byte { return appendTime(b, r.updated) })
	t.modified.tracksChanges = true
}

// defineMadeUpProperties pads the type to its width, at the fill that gives the type its share of set values.
func (t *objectType) defineMadeUpProperties() {
	count := t.spec.Properties - len(t.byName)
	values := t.spec.Fill * float64(t.spec.Properties)
	for _, p := range t.byName {
		values -= p.Fill
	}
	kinds := []string{"string", "number", "string", "datetime", "enumeration", "bool", "string", "date"}
	length := cmp.Or(t.spec.NameLength, 25)
	for i := range count {
		name := "p" + strconv.Itoa(i)
		shortest := len(name)
		for h := mix(uint64(i) + 1); len(name) < length; h = mix(h) {
			name += "_" + pick(words, h)
		}
		p := Property{Name: name[:max(length, shortest)], Type: kinds[i%len(kinds)], Fill: min(max(values/float64(count), 0), 1)}
		if p.Type == "enumeration" {
			p.Options = words[:4]
		}
		t.addProperty(property{Property: p})
	}
}

func recipe(name, kind string, fill float64, g generator) property {
	return property{Property: Property{Name: name, Type: kind, Fill: fill}, generate: g}
}

func choice(name string, fill float64, options ...string) property {
	return property{Property: Property{Name: name, Type: "enumeration", Fill: fill, Options: options}}
}

// headline is a text that names the record. It never changed, and is returned by default.
func headline(name string, parts ...generator) property {
	p := recipe(name, "string", 1, joined(parts...))
	p.revisions, p.byDefault = 1, true
	return p
}

func familiarProperties(t typeInfo) []property {
	city := recipe("city", "string", 0.7, oneOf(cities...))
	owner := recipe("hubspot_owner_id", "enumeration", 0.8, between(101, 106))
	switch t.id {
	case contactsID:
		return []property{
			headline("email", slug(firstName), oneOf("."), slug(lastName), serial, oneOf("@example.com")),
			headline("firstname", firstName), headline("lastname", lastName), city, owner,
			recipe("company", "string", 0.6, joined(oneOf(brands...), oneOf(" "), oneOf(trades...))),
			recipe("phone", "phone_number", 0.5, nil), choice("lifecyclestage", 1, lifecycle...),
		}
	case companiesID:
		return []property{
			headline("name", brand), headline("domain", slug(brand), serial, oneOf(".example")), city, owner,
			choice("industry", 0.8, "COMPUTER_SOFTWARE", "RETAIL", "BANKING", "LOGISTICS_AND_SUPPLY_CHAIN"),
			recipe("numberofemployees", "number", 0.7, between(2, 5000)),
		}
	case dealsID:
		return []property{
			headline("dealname", brand, oneOf(" renewal", " pilot", " expansion")), owner,
			recipe("amount", "number", 0.9, joined(between(5, 900), oneOf("00", "50", "99.99"))),
			choice("dealstage", 1, stages...), choice("pipeline", 1, "default"), recipe("closedate", "datetime", 0.8, nil),
		}
	case ticketsID:
		return []property{
			headline("subject", oneOf("Cannot sign in", "Invoice is wrong", "Export is slow", "Feature request")), owner,
			recipe("content", "string", 0.9, nil), choice("hs_pipeline", 1, "0"),
			choice("hs_pipeline_stage", 1, "1", "2", "3", "4"), choice("hs_ticket_priority", 0.7, "LOW", "MEDIUM", "HIGH"),
		}
	}
	if t.custom() {
		return []property{headline("name", anyWords, oneOf(" "), serial), recipe("price", "number", 0.8, nil)}
	}
	return []property{recipe("hs_timestamp", "datetime", 1, nil), owner}
}

func awkwardProperties() []property {
	with := func(p property, change func(*property)) property { change(&p); return p }
	return []property{
		recipe("free_text", "string", 1, inTurn(awkwardTexts...)),
		with(recipe("long_text", "string", 1, longText), func(p *property) { p.FieldType = "textarea" }),
		with(recipe("often_cleared", "string", 0.6, nil), func(p *property) { p.clearable, p.revisions = true, 2.5 }),
		with(recipe("often_edited", "number", 0.05, nil), func(p *property) { p.revisions = 60 }),
		recipe("legacy_datetime", "datetime", 0.5,
			inTurn("2025-01-02T03:04:05.678Z", "2025-01-02T03:04:05Z", "1633996800000", "1633996800000.0", "0")),
		recipe("legacy_date", "date", 0.5, inTurn("2025-01-02", "1735776000000", "0")),
		recipe("legacy_number", "number", 0.6, inTurn("42", "-0.5", "67340.0", "1,234.50", "1.5E+7", "1;2;3", "n/a", "007",
			"123456789012345678901234567890", "0.200000000000000011102230246251565404236316680908203125")),
		recipe("legacy_flag", "bool", 0.5, inTurn("true", "false", "True", "Yes", "No")),
		with(choice("opted_in", 0.3, "true", "false"), func(p *property) { p.FieldType, p.Hidden = "booleancheckbox", true }),
		with(choice("interests", 0.4, "golf", "chess", "jazz"), func(p *property) {
			p.FieldType, p.generate = "checkbox", inTurn("golf", "golf;chess;jazz", "retired_option")
		}),
		with(recipe("score", "number", 0.8, between(0, 100)), func(p *property) { p.FieldType, p.Calculated = "calculation_equation", true }),
		with(recipe("days_open", "number", 0.8, between(0, 900)), func(p *property) { p.FieldType = readTimeField }),
		with(recipe("retired_field", "string", 0.5, nil), func(p *property) { p.Archived = true }),
		with(recipe("passport_number", "string", 0.5, joined(oneOf("SENSITIVE-"), serial)), func(p *property) { p.Sensitivity = Sensitive }),
		with(recipe("bank_account", "string", 0.5, joined(oneOf("SENSITIVE-"), serial)), func(p *property) { p.Sensitivity = HighlySensitive }),
	}
}
