package hubspotsim

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const correlationHeader = "X-HubSpot-Correlation-Id"

// apiError is a refusal, or one of the errors in a partial reply.
type apiError struct {
	code       int
	html       bool
	retryAfter int // seconds

	Status        string        `json:"status"`
	Message       string        `json:"message"`
	Category      string        `json:"category,omitempty"`
	SubCategory   string        `json:"subCategory,omitempty"`
	ErrorType     string        `json:"errorType,omitempty"`
	PolicyName    string        `json:"policyName,omitempty"`
	CorrelationID string        `json:"correlationId,omitempty"`
	Context       errorContext  `json:"context,omitempty"`
	Errors        []errorDetail `json:"errors,omitempty"`
}

type errorContext map[string][]string

type errorDetail struct {
	Message string       `json:"message"`
	Code    string       `json:"code,omitempty"`
	Context errorContext `json:"context"`
}

func invalid(format string, args ...any) *apiError {
	return &apiError{code: http.StatusBadRequest, Category: "VALIDATION_ERROR", Message: fmt.Sprintf(format, args...)}
}

func htmlError(code int) *apiError { return &apiError{code: code, html: true} }

func unknownType(name string) *apiError {
	if '0' <= name[0] && name[0] <= '9' {
		return &apiError{code: http.StatusBadRequest, Message: "Invalid object or event type id: " + name}
	}
	return &apiError{code: http.StatusBadRequest, Message: "Unable to infer object type from: " + name}
}

// refuse replaces the reply with an error.
func (c *call) refuse(e *apiError) {
	c.status, c.out, c.delay = e.code, c.out[:0], 0
	if e.retryAfter > 0 {
		c.header.Set("Retry-After", strconv.Itoa(e.retryAfter))
	}
	if e.html {
		c.header.Set("Content-Type", "text/html;charset=utf-8")
		c.out = fmt.Appendf(c.out, "<!DOCTYPE html>\n<html><body><h1>%d %s</h1></body></html>\n", e.code, http.StatusText(e.code))
		return
	}
	e.Status, e.CorrelationID = "error", c.header.Get(correlationHeader)
	c.out = appendJSON(c.out, e)
}

// object is a JSON object in a reply that is too rare to be worth writing by hand.
type object map[string]any

func appendJSON(b []byte, v any) []byte {
	encoded, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic("hubspotsim: " + err.Error())
	}
	return append(b, encoded...)
}

// reply sends a JSON object.
func (s *Server) reply(c *call, v object) *apiError {
	c.out = appendJSON(c.out, v)
	c.out = s.closeObject(c.out[:len(c.out)-1])
	return nil
}

// closeObject ends a JSON object that has members. The unknown field reuses
// well-known names inside, to catch a client that scans for them.
func (s *Server) closeObject(b []byte) []byte {
	if s.options.Quirks.UnknownFields {
		b = append(b, `,"preview":{"id":"0","value":[1.5e300,null,true],"results":[{"after":"}"}]}`...)
	}
	return append(b, '}')
}

// closeList ends an array or object whose items were each followed by a comma.
func closeList(b []byte, bracket byte) []byte {
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, bracket)
}

// appendPaging adds the cursor of the next page. Its link is on another version, as HubSpot's can be.
func appendPaging(b []byte, after string) []byte {
	return fmt.Appendf(b, `,"paging":{"next":{"after":"%s","link":"https://api.hubapi.invalid/v3/next?after=%s"}}`, after, after)
}

// closeBatch ends a batch reply, which is partial if it has errors.
func (s *Server) closeBatch(c *call, errorCount int, errors []byte) {
	c.out = closeList(c.out, ']')
	if errorCount > 0 {
		c.status = http.StatusMultiStatus
		c.out = fmt.Appendf(c.out, `,"numErrors":%d,"errors":[`, errorCount)
		c.out = closeList(append(c.out, errors...), ']')
	}
	now := timeText(s.millis())
	c.out = s.closeObject(fmt.Appendf(c.out, `,"startedAt":"%s","completedAt":"%s"`, now, now))
}

func appendString(b []byte, text string) []byte {
	b = append(b, '"')
	return closeString(append(b, text...), len(b))
}

func needsEscape(c byte) bool { return c < ' ' || c == '"' || c == '\\' || c >= 0xf0 }

// closeString escapes the raw text in b[start:] and adds the closing quote.
// Like HubSpot, it writes characters beyond 16 bits as escaped surrogate pairs.
func closeString(b []byte, start int) []byte {
	for start < len(b) && !needsEscape(b[start]) {
		start++
	}
	if start == len(b) {
		return append(b, '"')
	}
	rest := string(b[start:])
	b = b[:start]
	for _, r := range rest {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			b = append(b, '\\', `"\nrt`[short])
		case r < ' ':
			b = appendEscape(b, r)
		case r > 0xffff:
			high, low := utf16.EncodeRune(r)
			b = appendEscape(appendEscape(b, high), low)
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}

func appendEscape(b []byte, r rune) []byte {
	const hex = "0123456789ABCDEF"
	return append(b, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

// scalar is a request field that may be a JSON string, number or boolean.
type scalar string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *scalar) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '"', '0', 't', 'f':
		*s = scalar(token.String())
	case 'n':
	default:
		return fmt.Errorf("expected a string, not %v", token.Kind())
	}
	return nil
}

func (c *call) decode(into any) *apiError {
	if !strings.HasPrefix(c.http.Header.Get("Content-Type"), "application/json") {
		return htmlError(http.StatusUnsupportedMediaType)
	}
	if err := json.Unmarshal(c.Body, into); err != nil {
		return invalid("Invalid input JSON: %v", err)
	}
	return nil
}

// limit reads the page size from the query.
func (c *call) limit(byDefault int) (int, *apiError) {
	if !c.Query.Has("limit") {
		return byDefault, nil
	}
	n, err := strconv.Atoi(c.Query.Get("limit"))
	if err != nil || n < 1 {
		return 0, invalid("limit must be a positive integer")
	}
	return n, nil
}

func (c *call) flag(name string) bool { return c.Query.Get(name) == "true" }

// names reads a query parameter that may be repeated or comma-separated.
func (c *call) names(parameter string) string { return strings.Join(c.Query[parameter], ",") }

func splitNames(names string) []string {
	return strings.FieldsFunc(names, func(r rune) bool { return r == ',' })
}

func parseID(text string) (int64, bool) {
	id, err := strconv.ParseUint(text, 10, 63)
	return int64(id), err == nil
}
