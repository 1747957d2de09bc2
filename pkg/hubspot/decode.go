package hubspot

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxSourceTypes bounds the interned source types, which are an open set.
	maxSourceTypes = 256
	// maxRecords is far more than any call asks for. A bare record takes over ten times its JSON in memory.
	maxRecords = 10_000
)

// recordsReply is a decoded list, search or batch read.
type recordsReply struct {
	envelope
	records []Record // nil if the reply has no results field
	total   *ID
}

// span is a range of recordDecoder.texts.
type span struct{ start, end int }

// recordDecoder is the hot path of a run. Most of its input is "name":null or
// "name":[], which costs no lookup and no allocation. A record costs three
// allocations at most: its texts, its values and its history.
//
// The first error sticks, and ends every loop.
type recordDecoder struct {
	json        jsontext.Decoder
	input       bytes.Buffer
	err         error
	selection   *Selection
	sourceTypes map[string]string

	// The record in hand. Its strings are cut from texts once it is complete.
	texts         []byte
	values        []Value
	valueTexts    []span
	history       []Revision
	revisionTexts []struct{ text, sourceID span }
}

var recordDecoders = sync.Pool{New: func() any { return &recordDecoder{sourceTypes: map[string]string{}} }}

func decodeRecords(body []byte, s *Selection) (recordsReply, error) {
	d := recordDecoders.Get().(*recordDecoder)
	// jsontext reads a bytes.Buffer in place, so a name that it has returned
	// stays valid while the value after it is read.
	d.input, d.selection, d.err = *bytes.NewBuffer(body), s, nil
	d.json.Reset(&d.input, lenient)
	decoded := d.reply()
	if _, err := d.json.ReadToken(); !errors.Is(err, io.EOF) {
		d.fail(malformed("more follows its JSON"))
	}
	err := redact(d.err)

	d.input, d.selection = bytes.Buffer{}, nil
	d.json.Reset(&d.input)
	recordDecoders.Put(d)
	return decoded, err
}

func (d *recordDecoder) reply() (r recordsReply) {
	for open := d.enter('{'); open && d.more('}'); {
		switch string(textOf(d.value())) {
		case "results":
			r.records = d.records()
		case "total":
			d.into(&r.total)
		case "paging":
			d.into(&r.Paging)
		case "status":
			d.into(&r.Status)
		case "errors":
			d.into(&r.Errors)
		default:
			d.value()
		}
	}
	return r
}

func (d *recordDecoder) records() []Record {
	if !d.enter('[') {
		return nil
	}
	records := make([]Record, 0, MaxHistoryPage)
	for d.more(']') {
		if records = append(records, d.record()); len(records) > maxRecords {
			d.fail(malformed("it has more records than were asked for"))
		}
	}
	return records
}

func (d *recordDecoder) record() (r Record) {
	d.texts, d.values, d.valueTexts = d.texts[:0], d.values[:0], d.valueTexts[:0]
	d.history, d.revisionTexts = d.history[:0], d.revisionTexts[:0]
	for open := d.enter('{'); open && d.more('}'); {
		var err error
		switch name := textOf(d.value()); {
		case string(name) == "id":
			r.ID, err = parseID(d.value())
		case string(name) == "createdAt":
			r.CreatedAt, err = parseTime(d.value())
		case string(name) == "updatedAt":
			r.UpdatedAt, err = parseTime(d.value())
		case string(name) == "archivedAt":
			r.ArchivedAt, err = parseTime(d.value())
		case string(name) == "properties":
			d.properties()
		case string(name) == "propertiesWithHistory" && d.selection.history:
			d.histories()
		default:
			d.value()
		}
		d.fail(err)
	}
	if r.ID == 0 {
		d.fail(malformed("a record has no id"))
	}
	r.Values, r.History = d.finish()
	return r
}

// finish copies the record in hand out of the decoder's scratch space.
func (d *recordDecoder) finish() ([]Value, []Revision) {
	texts := string(d.texts)
	values, history := append([]Value(nil), d.values...), append([]Revision(nil), d.history...)
	for i, s := range d.valueTexts {
		values[i].Text = texts[s.start:s.end]
	}
	for i, s := range d.revisionTexts {
		history[i].Text, history[i].SourceID = texts[s.text.start:s.text.end], texts[s.sourceID.start:s.sourceID.end]
	}
	for rest := history; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Name == rest[0].Name {
			n++
		}
		if n > 1 {
			slices.SortStableFunc(rest[:n], func(a, b Revision) int { return b.At.Compare(a.At) })
		}
		rest = rest[n:]
	}
	return values, history
}

func (d *recordDecoder) properties() {
	for open := d.enter('{'); open && d.more('}'); {
		key, raw := d.value(), d.value()
		if len(raw) == 0 || raw[0] == 'n' || string(raw) == `""` {
			continue
		}
		if name, selected := d.selection.names[string(textOf(key))]; selected {
			d.values, d.valueTexts = append(d.values, Value{Name: name}), append(d.valueTexts, d.keep(raw))
		}
	}
}

func (d *recordDecoder) histories() {
	for open := d.enter('{'); open && d.more('}'); {
		key := d.value()
		if bytes.HasPrefix(d.json.UnreadBuffer(), []byte(":[]")) {
			d.value()
			continue
		}
		name, selected := d.selection.names[string(textOf(key))]
		if !selected {
			d.value()
			continue
		}
		for open := d.enter('['); open && d.more(']'); {
			d.revision(name)
		}
	}
}

func (d *recordDecoder) revision(name string) {
	if !d.enter('{') {
		return
	}
	revision := Revision{Name: name}
	var texts struct{ text, sourceID span }
	for d.more('}') {
		var err error
		switch key, raw := textOf(d.value()), d.value(); string(key) {
		case "value":
			texts.text = d.keep(raw)
		case "timestamp":
			revision.At, err = parseTime(raw)
		case "sourceType":
			revision.SourceType = d.intern(textOf(raw))
		case "sourceId":
			texts.sourceID = d.keep(raw)
		case "updatedByUserId":
			revision.UserID, err = parseID(raw)
		}
		d.fail(err)
	}
	d.history, d.revisionTexts = append(d.history, revision), append(d.revisionTexts, texts)
}

// keep adds a value's text to the record in hand.
func (d *recordDecoder) keep(raw []byte) span {
	start := len(d.texts)
	d.texts = appendText(d.texts, raw)
	return span{start, len(d.texts)}
}

func (d *recordDecoder) intern(sourceType []byte) string {
	s, known := d.sourceTypes[string(sourceType)]
	if !known {
		if s = string(sourceType); len(d.sourceTypes) < maxSourceTypes {
			d.sourceTypes[s] = s
		}
	}
	return s
}

// enter opens an object or array. It reports false for null, which stands for an absent one.
func (d *recordDecoder) enter(kind jsontext.Kind) bool {
	token, err := d.json.ReadToken()
	d.fail(err)
	if got := token.Kind(); got != kind && got != 'n' {
		d.fail(malformed("unexpected JSON at byte %d", d.json.InputOffset()))
	}
	return d.err == nil && token.Kind() == kind
}

// more reports whether the open object or array goes on, and closes it if not.
func (d *recordDecoder) more(end jsontext.Kind) bool {
	if d.err != nil {
		return false
	}
	// A comma answers the question at a fraction of the cost of PeekKind.
	if rest := d.json.UnreadBuffer(); len(rest) > 0 && rest[0] == ',' || d.json.PeekKind() != end {
		return true
	}
	_, err := d.json.ReadToken()
	d.fail(err)
	return false
}

// value returns the next name or value as written, or nothing on an error.
func (d *recordDecoder) value() []byte {
	raw, err := d.json.ReadValue()
	d.fail(err)
	return raw
}

func (d *recordDecoder) into(target any) { d.fail(json.UnmarshalDecode(&d.json, target)) }

func (d *recordDecoder) fail(err error) {
	if err != nil && d.err == nil {
		d.err = err
	}
}
