package hubspotsim

import (
	"hash/fnv"
	"strconv"
	"strings"
	"time"
)

// mix is the SplitMix64 finaliser. Everything generated is a chain of these.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func hashOf(seed uint64, name string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name)) // a hash never fails to write
	return mix(h.Sum64() + seed)
}

// odds is a probability scaled to 32 bits.
type odds uint64

func oddsOf(p float64) odds { return odds(min(max(p, 0), 1) * (1 << 32)) }

func (o odds) hit(h uint64) bool { return odds(uint32(h)) < o }

func pick[T any](from []T, h uint64) T { return from[(h>>32)*uint64(len(from))>>32] }

// Generated data lies in fixed years, so that a seed always gives the same account.
const (
	yearMillis    = 365 * 24 * 60 * 60 * 1000
	firstCreated  = 1672531200000 // 2023-01-01
	firstModified = firstCreated + 2*yearMillis
)

// appendTime writes Unix milliseconds as HubSpot does, with no fraction on a
// whole second. It is several times faster than time.AppendFormat.
func appendTime(b []byte, millis int64) []byte {
	t := time.UnixMilli(millis).UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	two := func(n int, then byte) { b = append(b, byte('0'+n/10), byte('0'+n%10), then) }
	b = append(b, byte('0'+year/1000), byte('0'+year/100%10))
	two(year%100, '-')
	two(int(month), '-')
	two(day, 'T')
	two(hour, ':')
	two(minute, ':')
	ms := t.Nanosecond() / 1e6
	if ms == 0 {
		two(second, 'Z')
		return b
	}
	two(second, '.')
	b = append(b, byte('0'+ms/100))
	two(ms%100, 'Z')
	return b
}

func timeText(millis int64) string { return string(appendTime(nil, millis)) }

func idText(id int64) string { return strconv.FormatInt(id, 10) }

// A generator appends one value of a record. h differs for each property and revision.
type generator func(b []byte, r *record, h uint64) []byte

var (
	firstNames = strings.Fields("Ada Bruno Chloé Dmitri Elena Farid Grace Hiro Inés Jonas Kavya Liam Maya Noor Oskar Priya Søren Zoë")
	lastNames  = strings.Fields("Adeyemi Becker Chen Dubois Eriksen García Haddad Ito Kowalski Müller Nguyễn O'Brien Patel Rossi Silva")
	cities     = strings.Split("Berlin,Boston,Dublin,Kraków,Lagos,London,Montréal,São Paulo,Singapore,Sydney,Zürich,東京", ",")
	words      = strings.Fields("amber beacon cedar delta ember fjord granite harbor indigo juniper kestrel lumen meadow nimbus orchid quartz")
	brands     = strings.Fields("Alder Birchwood Cobalt Driftwood Evergreen Foxglove Halcyon Ironbark Larkspur Northwind Redwood Solstice")
	trades     = strings.Fields("Analytics Foods Freight Health Labs Media Robotics Systems")
	stages     = strings.Fields("appointmentscheduled qualifiedtobuy presentationscheduled contractsent closedwon closedlost")
	lifecycle  = strings.Fields("subscriber lead marketingqualifiedlead salesqualifiedlead opportunity customer")

	awkwardTexts = []string{
		`She said "hi" and left`, `C:\temp\new\u0041`, "two\nlines\r\nand a\ttab", "bell\a escape\x1b unit\x1f delete\x7f",
		"nul\x00inside", "日本語のテキスト", "Привет, мир", "مرحبا بالعالم", "🚀 launch 👩‍👩‍👧", "e\u0301 is not é",
		"line\u2028paragraph\u2029", "\ufeffleading mark", " padded ", " ", "'; DROP TABLE [x]; --", `{"json":["inside"]}`,
		"null", "=1+1", "<b>bold</b> &amp; more", "a,b;c|d", "100%",
	}
)

func oneOf(values ...string) generator {
	return func(b []byte, _ *record, h uint64) []byte { return append(b, pick(values, h)...) }
}

// inTurn goes through the values record by record, so that a small account has them all.
func inTurn(values ...string) generator {
	return func(b []byte, r *record, _ uint64) []byte { return append(b, values[r.index%len(values)]...) }
}

// ofRecord makes a generator give the same text in every property of a record.
func ofRecord(g generator, salt uint64) generator {
	return func(b []byte, r *record, _ uint64) []byte { return g(b, r, mix(r.hash+salt)) }
}

func joined(parts ...generator) generator {
	return func(b []byte, r *record, h uint64) []byte {
		for _, part := range parts {
			h = mix(h)
			b = part(b, r, h)
		}
		return b
	}
}

func between(low, high uint64) generator {
	return func(b []byte, _ *record, h uint64) []byte { return strconv.AppendUint(b, low+h%(high-low), 10) }
}

// slug keeps the ASCII letters of a value, in lower case.
func slug(g generator) generator {
	return func(b []byte, r *record, h uint64) []byte {
		start := len(b)
		b = g(b, r, h)
		kept := b[:start]
		for _, c := range b[start:] {
			if c |= 0x20; 'a' <= c && c <= 'z' {
				kept = append(kept, c)
			}
		}
		return kept
	}
}

func serial(b []byte, r *record, _ uint64) []byte { return strconv.AppendInt(b, int64(r.index+1), 10) }

func anyTime(b []byte, _ *record, h uint64) []byte {
	return appendTime(b, firstCreated+int64(h%(3*yearMillis)))
}

func anyDate(b []byte, r *record, h uint64) []byte {
	return anyTime(b, r, h)[:len(b)+len(time.DateOnly)]
}

// longText gives 65,536 characters, the most that HubSpot stores, to one record
// in a hundred, and just over 8,000 bytes to another.
func longText(b []byte, r *record, h uint64) []byte {
	b = append(b, pick(words, h)[:4]...)
	switch r.index % 100 {
	case 1:
		return append(b, strings.Repeat("añ語🚀", 65536/4-1)...)
	case 2:
		return append(b, strings.Repeat("long text ", 800)...)
	}
	return b
}

var (
	anyWords  = joined(oneOf(words...), oneOf(" "), oneOf(words...))
	firstName = ofRecord(oneOf(firstNames...), 1)
	lastName  = ofRecord(oneOf(lastNames...), 2)
	brand     = ofRecord(joined(oneOf(brands...), oneOf(" "), oneOf(trades...)), 3)
)

// generatorFor gives plausible values for a property that has no generator of its own.
func generatorFor(p Property) generator {
	if len(p.Options) > 0 {
		return oneOf(p.Options...)
	}
	if p.Unique {
		return serial
	}
	switch p.Type {
	case "number":
		return between(0, 100_000)
	case "bool":
		return oneOf("true", "false")
	case "date":
		return anyDate
	case "datetime":
		return anyTime
	case "phone_number":
		return joined(oneOf("+1 202 555 0"), between(100, 200))
	}
	return anyWords
}
