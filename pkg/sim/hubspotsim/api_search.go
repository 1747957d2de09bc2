package hubspotsim

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxSearchPage    = 200
	maxSearchResults = 10_000
	maxSearchText    = 3000
)

type searchBody struct {
	FilterGroups []struct {
		Filters []filterBody `json:"filters"`
	} `json:"filterGroups"`
	Sorts      []jsontext.Value `json:"sorts"`
	Query      string           `json:"query"`
	Properties jsontext.Value   `json:"properties"`
	Limit      scalar           `json:"limit"`
	After      scalar           `json:"after"`
}

type filterBody struct {
	PropertyName string   `json:"propertyName"`
	Operator     string   `json:"operator"`
	Value        scalar   `json:"value"`
	HighValue    scalar   `json:"highValue"`
	Values       []scalar `json:"values"`
}

func (s *Server) search(c *call) *apiError {
	t, quirks := c.from, s.options.Quirks
	var body searchBody
	if err := c.decode(&body); err != nil {
		return err
	}
	if t.has(noSearch) {
		return invalid("Search is not supported for object type %s", t.id)
	}
	if utf8.RuneCountInString(body.Query) > maxSearchText || quirks.SearchBodyLimit && utf8.RuneCount(c.Body) > maxSearchText {
		return invalid("A search may have at most %d characters.", maxSearchText)
	}
	offset, limit, err := body.page()
	if err != nil {
		return err
	}
	q, err := t.parseSearch(&body)
	if err != nil {
		return err
	}
	tp, err := s.template(t, templateKey{values: string(body.Properties), json: true})
	if err != nil {
		return err
	}
	total, page := t.search(q, s.millis(), offset, limit)
	c.out = append(strconv.AppendInt(append(c.out, `{"total":`...), int64(total), 10), `,"results":[`...)
	w := renderer{template: tp, server: s, call: c, cutAt: quirks.SearchCutsValuesAt, omitReadTime: quirks.SearchOmitsReadTime}
	for i := range page {
		r := &page[i]
		// The index only chooses the records. A live one shows its fresh values.
		if v := t.changed[r.id]; v != nil && v.current().state == live {
			r = v.current()
		}
		w.add(r)
	}
	c.out = closeList(c.out, ']')
	if offset+limit < total && limit > 0 {
		c.out = append(c.out, `,"paging":{"next":{"after":"`+strconv.Itoa(offset+limit)+`"}}`...)
	}
	c.out = s.closeObject(c.out)
	return nil
}

func (b *searchBody) page() (offset, limit int, refusal *apiError) {
	from, offsetOK := parseID(cmp.Or(string(b.After), "0"))
	size, limitOK := parseID(cmp.Or(string(b.Limit), "10"))
	switch {
	case !offsetOK || !limitOK:
		return 0, 0, invalid("after and limit must be integers that are not negative")
	case size > maxSearchPage:
		return 0, 0, invalid("limit must be at most %d", maxSearchPage)
	case from > maxSearchResults-size:
		return 0, 0, invalid("Paging beyond %d results is not supported", maxSearchResults)
	}
	return int(from), int(size), nil
}

func (t *objectType) parseSearch(body *searchBody) (*query, *apiError) {
	q := &query{sortBy: t.key, text: strings.ToLower(body.Query)}
	filters := 0
	for _, group := range body.FilterGroups {
		if filters += len(group.Filters); len(body.FilterGroups) > 5 || len(group.Filters) > 6 || filters > 18 {
			return nil, invalid("Too many filters: at most 5 groups, 6 filters in a group and 18 in all")
		}
		var all []filter
		for _, f := range group.Filters {
			parsed, err := t.parseFilter(f)
			if err != nil {
				return nil, err
			}
			all = append(all, parsed)
		}
		q.groups = append(q.groups, all)
	}
	if len(body.Sorts) > 1 {
		return nil, invalid("Only one sort is allowed")
	}
	for _, raw := range body.Sorts {
		if q.sortBy, q.descending = t.parseSort(raw); q.sortBy == nil {
			return nil, invalid("Invalid sort: %s", raw)
		}
	}
	return q, nil
}

// parseSort takes an object, or a name with an optional minus sign. It returns nil for anything else.
func (t *objectType) parseSort(raw jsontext.Value) (by *property, descending bool) {
	var name string
	if json.Unmarshal(raw, &name) == nil {
		name, descending = strings.CutPrefix(name, "-")
		return t.byName[name], descending
	}
	var sort struct {
		PropertyName string `json:"propertyName"`
		Direction    string `json:"direction"`
	}
	if json.Unmarshal(raw, &sort) != nil || !slices.Contains([]string{"", "ASCENDING", "DESCENDING"}, sort.Direction) {
		return nil, false
	}
	return t.byName[sort.PropertyName], sort.Direction == "DESCENDING"
}

func (t *objectType) parseFilter(f filterBody) (filter, *apiError) {
	p := t.byName[f.PropertyName]
	if p == nil || p.Name == "hs_body_preview_html" || t.id == emailsID && (p.Name == "hs_email_html" || p.Name == "hs_body_preview") {
		return filter{}, invalid("There was a problem with the request: cannot filter on %q", f.PropertyName)
	}
	out := filter{prop: p, operator: f.Operator}
	texts := []scalar{f.Value}
	switch f.Operator {
	case "EQ", "NEQ", "LT", "LTE", "GT", "GTE":
	case "HAS_PROPERTY", "NOT_HAS_PROPERTY":
		return out, nil
	case "CONTAINS_TOKEN", "NOT_CONTAINS_TOKEN":
		pattern := strings.ReplaceAll(regexp.QuoteMeta(string(f.Value)), `\*`, ".*")
		out.token = regexp.MustCompile(`(?i)(^|[^\pL\pN])` + pattern + `($|[^\pL\pN])`)
		return out, nil
	case "BETWEEN":
		texts = append(texts, f.HighValue)
	case "IN", "NOT_IN":
		if texts = f.Values; len(texts) == 0 || len(texts) > 100 {
			return out, invalid("%s takes from 1 to 100 values", f.Operator)
		}
	default:
		return out, invalid("Invalid operator %q", f.Operator)
	}
	for _, text := range texts {
		o, ok := p.operand(string(text))
		if !ok {
			return out, invalid("There was a problem with the request: invalid value for %s %s", p.Name, f.Operator)
		}
		if p.Type == "datetime" && o.whole == 0 {
			return out, epochZeroError()
		}
		if p.Type == "string" && strings.HasSuffix(f.Operator, "IN") {
			o.text = string(text) // so that only lower case matches
		}
		out.operands = append(out.operands, o)
	}
	return out, nil
}

// epochZeroError is HubSpot's answer to a time filter of exactly zero.
func epochZeroError() *apiError {
	return &apiError{code: http.StatusInternalServerError, Message: "internal error"}
}

// operand is a value as search compares it. Whole numbers and times stay exact.
type operand struct {
	whole    int64
	fraction float64
	text     string
}

func (a operand) compare(b operand) int {
	return cmp.Or(cmp.Compare(a.whole, b.whole), cmp.Compare(a.fraction, b.fraction), cmp.Compare(a.text, b.text))
}

func (p *property) operand(text string) (operand, bool) {
	if p.Type != "number" && p.Type != "date" && p.Type != "datetime" {
		return operand{text: strings.ToLower(text)}, text != ""
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return operand{whole: whole}, true
	}
	if p.Type != "number" {
		millis, ok := parseTime(text)
		return operand{whole: millis}, ok
	}
	number, err := strconv.ParseFloat(text, 64)
	whole := math.Floor(min(max(number, -9e18), 9e18))
	// An id that passed through a float is a client's bug, so it is refused.
	return operand{whole: int64(whole), fraction: number - whole}, err == nil && !p.system && !math.IsNaN(number)
}
