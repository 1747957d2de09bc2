package hubspotsim

import (
	"iter"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// pageCap is the most records in one list or batch read.
func (tp *template) pageCap() int {
	if tp.hasHistory() {
		return 50
	}
	return 100
}

func (c *call) wantedState() state {
	if c.flag("archived") {
		return archived
	}
	return live
}

func (s *Server) queryRenderer(c *call) (*renderer, *apiError) {
	tp, err := s.template(c.from, templateKey{values: c.names("properties"), history: c.names("propertiesWithHistory")})
	if err != nil {
		return nil, err
	}
	w := &renderer{template: tp, server: s, call: c}
	for _, name := range splitNames(c.names("associations")) {
		if to := s.typeInPath(name); to != nil {
			w.inline = append(w.inline, to)
		}
	}
	return w, nil
}

func (s *Server) listObjects(c *call) *apiError {
	w, err := s.queryRenderer(c)
	if err != nil {
		return err
	}
	limit, err := c.limit(10)
	if err != nil {
		return err
	}
	if limit > w.pageCap() {
		return invalid("You can only request at most %d objects in one request.", w.pageCap())
	}
	if c.flag("archived") && c.from.has(noRecycleBin) {
		return invalid("Paging through deleted objects is not yet supported for object type %s", c.from.id)
	}
	records, err := s.listFrom(c)
	if err != nil {
		return err
	}
	c.out = append(c.out, `{"results":[`...)
	var after string
	var last int64
	var r record
	for r = range records {
		if limit == 0 {
			after = s.listCursor(last, r.id)
			break
		}
		w.add(&r)
		limit, last = limit-1, r.id
	}
	c.out = closeList(c.out, ']')
	if after != "" {
		c.out = appendPaging(c.out, after)
	}
	c.out = s.closeObject(c.out)
	return nil
}

func (s *Server) listCursor(last, next int64) string {
	if s.options.Quirks.ListOrder == AscendingIDs {
		next = last + 1
	}
	if s.options.Quirks.OpaqueListCursors {
		return strings.TrimRight(sealCursor(next, 0), "=")
	}
	return idText(next)
}

// listFrom yields the records from the request's cursor on.
func (s *Server) listFrom(c *call) (iter.Seq[record], *apiError) {
	quirks, after := s.options.Quirks, c.Query.Get("after")
	from, ok := parseID(after)
	switch {
	case after == "" && quirks.ListOrder == DescendingIDs:
		from = math.MaxInt64
	case after == "":
	case quirks.OpaqueListCursors:
		var err *apiError
		if from, _, err = openCursor(after + "=="); err != nil {
			return nil, err
		}
	case !ok:
		return nil, invalid("Invalid paging cursor in after")
	}
	switch quirks.ListOrder {
	case DescendingIDs:
		return c.from.walk(from, -1, c.wantedState()), nil
	case TwoPasses:
		return c.from.walkTwice(from, c.wantedState()), nil
	}
	return c.from.walk(from, 1, c.wantedState()), nil
}

// walkTwice yields the records of the first pass and then those of the second. An id belongs to one of them.
func (t *objectType) walkTwice(from int64, want state) iter.Seq[record] {
	passOf := func(id int64) uint64 { return mix(uint64(id)) & 1 } // zero for id 0, the start
	return func(yield func(record) bool) {
		for pass, start := passOf(from), from; pass < 2; pass, start = pass+1, 0 {
			for r := range t.walk(start, 1, want) {
				if passOf(r.id) == pass && !yield(r) {
					return
				}
			}
		}
	}
}

func (s *Server) getObject(c *call) *apiError {
	w, err := s.queryRenderer(c)
	if err != nil {
		return err
	}
	find, err := c.from.finder(c.Query.Get("idProperty"), c.wantedState())
	if err != nil {
		return err
	}
	r := find(c.http.PathValue("id"))
	if r.state != c.wantedState() {
		return htmlError(http.StatusNotFound)
	}
	w.add(&r)
	c.out = c.out[:len(c.out)-1]
	return nil
}

type batchInput struct {
	ID    scalar `json:"id"`
	After scalar `json:"after"`
}

func (s *Server) batchRead(c *call) *apiError {
	var body struct {
		Inputs     []batchInput   `json:"inputs"`
		Properties jsontext.Value `json:"properties"`
		History    jsontext.Value `json:"propertiesWithHistory"`
		IDProperty string         `json:"idProperty"`
	}
	if err := c.decode(&body); err != nil {
		return err
	}
	tp, err := s.template(c.from, templateKey{string(body.Properties), string(body.History), true})
	if err != nil {
		return err
	}
	if body.Inputs == nil || len(body.Inputs) > tp.pageCap() {
		return invalid("inputs is required, and the maximum number of inputs in this batch request is %d.", tp.pageCap())
	}
	find, err := c.from.finder(body.IDProperty, c.wantedState())
	if err != nil {
		return err
	}
	var found []record
	var missing []string
	for _, input := range body.Inputs {
		if r := find(string(input.ID)); r.state == c.wantedState() {
			found = append(found, r)
		} else {
			missing = append(missing, string(input.ID))
		}
	}
	// The order of results is not promised, so it is scrambled.
	slices.SortFunc(found, func(a, b record) int { return int(mix(uint64(a.id))>>1) - int(mix(uint64(b.id))>>1) })
	found = slices.CompactFunc(found, func(a, b record) bool { return a.id == b.id })
	c.out = append(c.out, `{"status":"COMPLETE","results":[`...)
	w := renderer{template: tp, server: s, call: c}
	for i := range found {
		w.add(&found[i])
	}
	s.closeBatch(c, min(len(missing), 1), appendJSON(nil, c.from.notFound(missing)))
	return nil
}

func (t *objectType) notFound(ids []string) *apiError {
	return &apiError{
		Status: "error", Category: "OBJECT_NOT_FOUND", Context: errorContext{"ids": ids},
		Message: "Could not get some " + strings.ToUpper(t.singular) + " objects, they may be deleted or not exist.",
	}
}
