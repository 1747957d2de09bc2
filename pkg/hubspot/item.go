package hubspot

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Item is an entry of a Listing: a JSON object whose fields are picked by
// path, such as "from.fromName". A path that begins with "../" looks in what
// the item belongs to.
type Item struct {
	raw    jsontext.Value
	fields map[string]Field // decoded on first use, since many items wait before they are written
	up     *Item
}

// NewItem makes an item of text fields.
func NewItem(fields map[string]string) *Item {
	item := &Item{fields: map[string]Field{}}
	for name, value := range fields {
		item.fields[name] = appendQuoted(nil, value)
	}
	return item
}

// UnmarshalJSON implements json.Unmarshaler.
func (i *Item) UnmarshalJSON(raw []byte) error {
	if raw[0] != '{' {
		return malformed("an entry is not an object")
	}
	i.raw = jsontext.Value(raw).Clone()
	return nil
}

// MarshalJSON implements json.Marshaler, for an item that came from HubSpot.
func (i *Item) MarshalJSON() ([]byte, error) { return i.raw, nil }

// Within says what the item belongs to, and returns the item.
func (i *Item) Within(up *Item) *Item {
	i.up = up
	return i
}

// Get returns the field at a path, which is empty if there is none.
func (i *Item) Get(path string) Field {
	if i == nil {
		return nil
	}
	if rest, ok := strings.CutPrefix(path, "../"); ok {
		return i.up.Get(rest)
	}
	if i.fields == nil {
		_ = unmarshal(i.raw, &i.fields) // what is not an object has no fields
	}
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		return (&Item{raw: jsontext.Value(i.fields[name])}).Get(rest)
	}
	return i.fields[name]
}

// Each returns the entries of the array at a path. An entry that is not an object is the field "value" of its item.
func (i *Item) Each(path string) []*Item {
	var entries []Field
	_ = unmarshal(i.Get(path), &entries) // what is not an array has no entries
	items := make([]*Item, len(entries))
	for n, entry := range entries {
		if items[n] = (&Item{raw: jsontext.Value(entry), up: i}); entry[0] != '{' {
			items[n].fields = map[string]Field{"value": entry}
		}
	}
	return items
}

func (i *Item) String() string {
	return fmt.Sprintf("the entry %q", identifier(text(i.Get("id").Text())))
}

// Field is one JSON value of an Item.
type Field []byte

// UnmarshalJSON implements json.Unmarshaler.
func (f *Field) UnmarshalJSON(raw []byte) error {
	*f = Field(jsontext.Value(raw).Clone())
	return nil
}

// Empty reports whether the field is absent, null or "".
func (f Field) Empty() bool { return len(f) == 0 || f[0] == 'n' || string(f) == `""` }

// Text returns a string's content, and any other value as JSON.
func (f Field) Text() string { return string(textOf(f)) }

// Time reads a time in any of HubSpot's spellings.
func (f Field) Time() (time.Time, error) { return parseTime(f) }
