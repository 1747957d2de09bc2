package push

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/plan"
)

// mapping says which column goes where, checked against HubSpot's definitions.
type mapping struct {
	config.Push
	target     hubspot.ObjectType
	properties []hubspot.Property
	required   [][]string
	columns    []Column

	fields      []field // the key's among them
	links       []Link
	linkColumns []field
	notices     []string
}

type field struct {
	*converter
	property string
	column   int
	clear    bool
}

// Link is a kind of association that rows make.
type Link struct {
	To hubspot.ObjectType `json:"to"`
	// Key is the unique property that names the other record, or empty for its id.
	Key  string           `json:"key,omitzero"`
	Type hubspot.LinkType `json:"type"`
}

// idColumns are the names that a column of record ids goes by.
var idColumns = []string{config.RecordID, "hs_object_id", "record_id", "objectid"}

// describe asks HubSpot about the push's object type.
func describe(ctx context.Context, client *hubspot.Client, push config.Push) (m *mapping, err error) {
	m = &mapping{Push: push}
	if m.target, err = plan.FindType(ctx, client, push.Object); err != nil {
		return nil, err
	}
	if m.properties, err = client.Properties(ctx, m.target.ID); err != nil {
		return nil, err
	}
	if m.required, err = client.Required(ctx, m.target); err != nil {
		return nil, err
	}
	if push.Key != "" {
		_, err = m.uniqueProperty("key", m.target, m.properties, push.Key)
	}
	return m, err
}

func (m *mapping) bad(setting, cause, fix string) error {
	return &config.Error{Path: "pushes." + m.Name + "." + setting, Cause: cause, Fix: fix}
}

func names(properties []hubspot.Property) (all []string) {
	for _, p := range properties {
		all = append(all, p.Name)
	}
	return all
}

func isUnique(t hubspot.ObjectType, p hubspot.Property) bool {
	return p.Unique && p.Name != "hs_object_id" || t.Name == "contacts" && !t.Custom() && p.Name == "email"
}

func (m *mapping) uniqueProperty(setting string, t hubspot.ObjectType, properties []hubspot.Property, name string) (hubspot.Property, error) {
	unique := append(slices.DeleteFunc(slices.Clone(properties), func(p hubspot.Property) bool { return !isUnique(t, p) }), hubspot.Property{Name: config.RecordID})
	if i := slices.Index(names(unique), name); i >= 0 {
		return unique[i], nil
	}
	return hubspot.Property{}, m.bad(setting, fmt.Sprintf("%s is not a unique property of %s", name, t.Name),
		"make one in HubSpot that requires unique values, or use one of: "+strings.Join(names(unique), ", "))
}

// expected lists names that the source's header may have.
func (m *mapping) expected() []string {
	all := slices.Concat(idColumns, names(m.properties))
	for _, f := range m.Fields {
		all = append(all, cmp.Or(f.Column, f.Property))
	}
	for _, link := range m.Associations {
		all = append(all, link.Column)
	}
	return all
}

// Normal is a column's name as it is compared: in lower case, with _ between its words.
func Normal(name string) string { return strings.Join(strings.Fields(strings.ToLower(name)), "_") }

// column finds the first of some names among the columns.
func (m *mapping) column(setting string, wanted ...string) (int, error) {
	var have []string
	for _, c := range m.columns {
		have = append(have, Normal(c.Name))
	}
	for _, name := range wanted {
		if i := slices.Index(have, Normal(name)); i >= 0 && slices.Contains(have[i+1:], have[i]) {
			return 0, m.bad(setting, "the source has two columns named "+name, "rename one of them")
		} else if i >= 0 {
			return i, nil
		}
	}
	return 0, m.bad(setting, "the source has no column "+wanted[0], config.Suggest(Normal(wanted[0]), have, "name its column under `fields`, or add one to the source"))
}

// bind maps the source's columns.
func (m *mapping) bind(ctx context.Context, client *hubspot.Client, columns []Column) error {
	m.columns = columns
	for _, link := range m.Associations {
		if err := m.bindLink(ctx, client, link); err != nil {
			return err
		}
	}
	wanted := slices.Clone(m.Fields)
	if onlyID := len(wanted) == 1 && wanted[0].Property == config.RecordID; (wanted == nil || onlyID) && m.Operation != config.Delete {
		wanted = append(wanted, m.namesakes()...)
	}
	if m.Key != "" && !slices.ContainsFunc(wanted, func(f config.Field) bool { return f.Property == m.Key }) {
		wanted = append(wanted, config.Field{Property: m.Key})
	}
	for _, f := range wanted {
		if err := m.bindField(f); err != nil {
			return err
		}
	}
	for _, anyOf := range m.required {
		if m.Operation == config.Create && !slices.ContainsFunc(m.fields, func(f field) bool { return slices.Contains(anyOf, f.property) }) {
			return m.bad("fields", fmt.Sprintf("a new record of %s needs %s", m.target.Name, strings.Join(anyOf, " or ")), "map it to a column")
		}
	}
	onlyKey := len(m.fields) == 1 && m.Operation == config.Update
	if len(m.links) == 0 && (len(m.fields) == 0 || onlyKey) {
		return m.bad("fields", "no column has the name of a property that could be written", "map properties to columns here")
	}
	return nil
}

// namesakes maps each column to the property of its name, and notes the columns that have none.
func (m *mapping) namesakes() (fields []config.Field) {
	var unused []string
	for i, c := range m.columns {
		name := Normal(c.Name)
		at := slices.Index(names(m.properties), name)
		switch {
		case at >= 0 && !m.properties[at].ReadOnly:
			fields = append(fields, config.Field{Property: name})
		case name == m.Key, m.Key == config.RecordID && slices.Contains(idColumns, name), name == "",
			slices.ContainsFunc(m.linkColumns, func(f field) bool { return f.column == i }):
		default:
			unused = append(unused, c.Name)
		}
	}
	if unused != nil {
		m.notices = append(m.notices, "these columns are not sent, as no writable property has their name: "+strings.Join(unused, ", "))
	}
	return fields
}

func (m *mapping) bindField(f config.Field) error {
	setting, wanted := "fields."+f.Property, []string{cmp.Or(f.Column, f.Property)}
	property := hubspot.Property{Name: config.RecordID}
	switch at := slices.Index(names(m.properties), f.Property); {
	case f.Property == config.RecordID && m.Key == config.RecordID:
		if f.Column == "" {
			wanted = idColumns
		}
		if f.Column == "" && len(slices.DeleteFunc(slices.Clone(m.columns), func(c Column) bool { return !slices.Contains(idColumns, Normal(c.Name)) })) > 1 {
			return m.bad(setting, "several columns could hold the record id", "name the right one, as in fields: {id: Record ID}")
		}
	case at < 0:
		return m.bad(setting, fmt.Sprintf("%s have no such property", m.target.Name), config.Suggest(f.Property, names(m.properties), "use its internal name"))
	case m.properties[at].ReadOnly && (f.Property != m.Key || m.Operation == config.Create || m.Operation == config.Upsert):
		return m.bad(setting, "the property is read-only", "take it out")
	case f.Clear && slices.ContainsFunc(m.required, func(anyOf []string) bool { return slices.Contains(anyOf, f.Property) }):
		return m.bad(setting, "a required property cannot be cleared", "take `clear` out")
	default:
		property = m.properties[at]
	}
	i, err := m.column(setting, wanted...)
	if err == nil {
		m.fields = append(m.fields, field{converterFor(property, m.columns[i], m.Push), f.Property, i, f.Clear})
	}
	return err
}

func (m *mapping) bindLink(ctx context.Context, client *hubspot.Client, wanted config.Link) error {
	setting := "associations." + wanted.Object
	to, err := plan.FindType(ctx, client, wanted.Object)
	if err != nil {
		return err
	}
	link := Link{To: to}
	var properties []hubspot.Property
	if wanted.Key != config.RecordID {
		link.Key = wanted.Key
		if properties, err = client.Properties(ctx, to.ID); err != nil {
			return err
		}
	}
	key, err := m.uniqueProperty(setting, to, properties, wanted.Key)
	if err != nil {
		return err
	}
	types, err := client.LinkTypes(ctx, m.target.ID, to.ID)
	if err != nil {
		return err
	}
	var labels []string
	for _, t := range types {
		if labels = append(labels, t.Label); strings.EqualFold(t.Label, wanted.Label) {
			link.Type = t
		}
	}
	if link.Type.Category == "" {
		return m.bad(setting, fmt.Sprintf("HubSpot defines no association from %s to %s with the label %q", m.target.Name, to.Name, wanted.Label),
			config.Suggest(wanted.Label, labels, "define it in HubSpot, or see `hubweave discover`"))
	}
	i, err := m.column(setting, wanted.Column)
	if err == nil {
		m.links, m.linkColumns = append(m.links, link), append(m.linkColumns, field{converter: converterFor(key, m.columns[i], m.Push), column: i})
	}
	return err
}

// witness is the unique property by which a record that may have been created can be found, or empty.
func (m *mapping) witness() string {
	for _, f := range m.fields {
		if m.Key == "" && isUnique(m.target, m.properties[slices.Index(names(m.properties), f.property)]) {
			return f.property
		}
	}
	return m.Key
}
