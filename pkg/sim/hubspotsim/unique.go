package hubspotsim

import (
	"slices"
	"strings"
	"sync"
)

// SecondaryEmails is the property, added through TypeSpec.Extra, whose addresses also name a contact.
const SecondaryEmails = "hs_additional_emails"

// uniqueIndex finds live records by their unique values. A property is indexed
// at its first use. An entry may be stale, so it is checked against the record.
type uniqueIndex struct {
	mu  sync.Mutex // reads build the index too, and they share the account's lock
	ids map[*property]map[string]int64
}

func (t *objectType) isEmail(p *property) bool { return t.id == contactsID && p.Name == "email" }

func (t *objectType) isUnique(p *property) bool { return p != nil && (p.Unique || t.isEmail(p)) }

// keysOf returns the values of a unique property that name a record, in lower case.
func (t *objectType) keysOf(r *record, p *property) []string {
	keys := []string{strings.ToLower(t.value(r, p))}
	if secondary := t.byName[SecondaryEmails]; secondary != nil && t.isEmail(p) {
		keys = append(keys, strings.Split(strings.ToLower(t.value(r, secondary)), ";")...)
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

func (t *objectType) addKeys(ids map[string]int64, r *record, p *property) {
	for _, key := range t.keysOf(r, p) {
		ids[key] = r.id
	}
}

func (t *objectType) idsByKey(p *property, want state) map[string]int64 {
	ids := map[string]int64{}
	var r record
	for r = range t.walk(0, 1, want) {
		t.addKeys(ids, &r, p)
	}
	return ids
}

// holder returns the live record that has a unique value, or an absent one.
func (t *objectType) holder(p *property, value string) record {
	t.unique.mu.Lock()
	defer t.unique.mu.Unlock()
	if t.unique.ids[p] == nil {
		t.unique.ids[p] = t.idsByKey(p, live)
	}
	key := strings.ToLower(value)
	if id, ok := t.unique.ids[p][key]; ok {
		if r := t.find(id); r.state == live && slices.Contains(t.keysOf(&r, p), key) {
			return r
		}
	}
	return record{}
}

// finder returns the way to look up the inputs of a call: by id, or by a unique property.
func (t *objectType) finder(idProperty string, want state) (func(string) record, *apiError) {
	switch p := t.byName[idProperty]; {
	case idProperty == "" || p == t.key:
		return func(text string) record {
			if id, ok := parseID(text); ok {
				return t.resolve(id)
			}
			return record{}
		}, nil
	case !t.isUnique(p):
		return nil, nonUnique(idProperty)
	case want == live:
		return func(text string) record { return t.holder(p, text) }, nil
	default:
		ids := t.idsByKey(p, want)
		return func(text string) record { return t.find(ids[strings.ToLower(text)]) }, nil
	}
}

func nonUnique(name string) *apiError {
	return invalid("Unable to identify records by non-unique property %s", name)
}
