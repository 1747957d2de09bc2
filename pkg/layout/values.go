package layout

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/table"
)

// KindOf returns the type of column that a property's values go in.
func KindOf(p hubspot.Property) table.Type {
	several := p.FieldType == "checkbox" || strings.HasSuffix(p.Name, "_ids")
	isID := p.Refers == "OWNER" || p.Name == "hubspot_owner_id" || p.Name == "hubspot_team_id" ||
		p.Type == "number" && (strings.HasSuffix(p.Name, "_id") || p.Name == "associatedcompanyid")
	switch {
	case isID && !several:
		return table.BigInt
	case p.Type == "bool", p.FieldType == "booleancheckbox":
		return table.Bool
	case p.Type == "number":
		return table.Decimal
	case p.Type == "date":
		return table.Date
	case p.Type == "datetime":
		return table.Timestamp
	}
	return table.Text
}

// Value is HubSpot's text, converted for a column.
type Value struct {
	kind   table.Type // empty for NULL
	text   string
	whole  int64
	number decimal128.Num
	at     time.Time
}

// Convert reads text as a type. What does not fit is NULL, and not ok.
func Convert(kind table.Type, text string) (v Value, ok bool) {
	if kind != table.Text {
		text = strings.TrimSpace(text)
	}
	if text == "" {
		return v, true
	}
	switch kind {
	case table.Text:
		v.text, ok = text, true
	case table.Bool:
		v.whole, ok = truths[strings.ToLower(text)]
	case table.BigInt:
		v.whole, ok = parseWhole(text)
	case table.Decimal:
		v.number, ok = parseDecimal(text)
	case table.Date, table.Timestamp:
		at, err := hubspot.ParseTime([]byte(text))
		v.at, ok = at, err == nil && at.Year() >= 1 && at.Year() <= 9999 && !at.IsZero()
	}
	if ok {
		v.kind = kind
	}
	return v, ok
}

// Write adds the value to a row.
func (v Value) Write(w *table.Writer) {
	switch v.kind {
	case table.Text:
		w.Text(v.text)
	case table.Bool:
		w.Bool(v.whole == 1)
	case table.BigInt:
		w.Int(v.whole)
	case table.Decimal:
		w.Decimal(v.number)
	case table.Date:
		w.Date(v.at)
	case table.Timestamp:
		w.Time(v.at)
	default:
		w.Null()
	}
}

var (
	truths = map[string]int64{"true": 1, "yes": 1, "1": 1, "false": 0, "no": 0, "0": 0}
	// A comma counts only where it can be nothing but a separator of thousands. The
	// bounds keep a hostile value from taking long.
	numeral = regexp.MustCompile(`^[-+]?(\d{0,200}|[1-9]\d{0,2}(,\d{3}){1,60})(\.\d{0,1000})?([eE][-+]?\d{1,3})?$`)
	unit    = big.NewRat(1e10, 1)
)

func parseNumeral(text string) (*big.Rat, bool) {
	if !numeral.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(strings.ReplaceAll(text, ",", ""))
}

func parseWhole(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	if n, ok := parseNumeral(text); ok && n.IsInt() && n.Num().IsInt64() {
		return n.Num().Int64(), true
	}
	return 0, false
}

// parseDecimal rounds halves away from zero.
func parseDecimal(text string) (decimal128.Num, bool) {
	whole, fraction, _ := strings.Cut(text, ".")
	if n, err := strconv.ParseInt(whole+fraction, 10, 64); err == nil && whole != "" && len(fraction) <= table.Places {
		return decimal128.FromI64(n).IncreaseScaleBy(int32(table.Places - len(fraction))), true
	}
	n, ok := parseNumeral(text)
	if !ok {
		return decimal128.Num{}, false
	}
	digits := n.Mul(n, unit).FloatString(0)
	if len(strings.TrimPrefix(digits, "-")) > table.Digits {
		return decimal128.Num{}, false
	}
	units, _ := new(big.Int).SetString(digits, 10) // FloatString has written it
	return decimal128.FromBigInt(units), true
}
