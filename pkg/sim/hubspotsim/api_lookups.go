package hubspotsim

import (
	"net/http"
	"net/url"
	"slices"
)

// pageSize is an endpoint's default and greatest limit.
type pageSize struct{ byDefault, most int }

func (p pageSize) of(c *call) (int, *apiError) {
	limit, err := c.limit(p.byDefault)
	if err == nil && limit > p.most {
		err = invalid("limit must be at most %d", p.most)
	}
	return limit, err
}

func notFound(kind, id string) *apiError {
	return &apiError{code: http.StatusNotFound, Category: "OBJECT_NOT_FOUND", Message: "No " + kind + " has the id " + id}
}

// appendEntry adds an entry and a comma to an array in the reply.
func appendEntry[T any](s *Server, c *call, entry T) {
	c.out = appendJSON(c.out, entry)
	c.out = append(s.closeObject(c.out[:len(c.out)-1]), ',')
	c.delay += s.options.Latency.PerRecord
}

// replyAll serves an endpoint that has no pages.
func replyAll[T any](s *Server, c *call, entries []T) *apiError {
	c.out = append(c.out, `{"results":[`...)
	for _, entry := range entries {
		appendEntry(s, c, entry)
	}
	c.out = s.closeObject(closeList(c.out, ']'))
	return nil
}

// replyPage serves a page of what view makes of the entries that it keeps. A
// cursor is good only for the path and the pass that it came from.
func replyPage[T, V any](s *Server, c *call, size pageSize, entries series[T], view func(T) (V, bool)) *apiError {
	limit, err := size.of(c)
	if err != nil {
		return err
	}
	walk := int64(hashOf(0, c.Path))
	if c.flag("archived") {
		walk++
	}
	var from, of int64
	if after := c.Query.Get("after"); after != "" {
		if from, of, err = openCursor(after); err != nil || of != walk {
			return invalid("Invalid paging cursor in after")
		}
	}
	c.out = append(c.out, `{"results":[`...)
	next := int(from)
	for ; next < entries.count; next++ {
		entry, keep := view(entries.at(next))
		if !keep {
			continue
		}
		if limit--; limit < 0 {
			break
		}
		appendEntry(s, c, entry)
	}
	if c.out = closeList(c.out, ']'); next < entries.count {
		after := sealCursor(int64(next), walk)
		if c.Family == FamilyForms || c.Family == FamilyMarketingEmails {
			after = url.QueryEscape(after) // HubSpot sends these already encoded
		}
		c.out = appendPaging(c.out, after)
	}
	c.out = s.closeObject(c.out)
	return nil
}

func asItIs[T any](entry T) (T, bool) { return entry, true }

func (s *Server) listOwners(c *call) *apiError {
	return replyPage(s, c, pageSize{100, 500}, seriesOf(s.lookups.owners), func(o Owner) (Owner, bool) {
		return o, o.Archived == c.flag("archived")
	})
}

func (s *Server) listUsers(c *call) *apiError {
	return replyPage(s, c, pageSize{100, 100}, seriesOf(s.lookups.users), asItIs)
}

func (s *Server) listRoles(c *call) *apiError { return replyAll(s, c, s.lookups.roles) }

func (s *Server) listTeams(c *call) *apiError { return replyAll(s, c, s.lookups.teams) }

func (s *Server) listPipelines(c *call) *apiError { return replyAll(s, c, s.lookups.pipelines[c.from]) }

func (s *Server) listForms(c *call) *apiError {
	types := splitNames(c.names("formTypes"))
	if len(types) == 0 {
		types = []string{defaultFormType}
	}
	return replyPage(s, c, pageSize{20, 500}, seriesOf(s.lookups.forms), func(f Form) (Form, bool) {
		return f, f.Archived == c.flag("archived") && (slices.Contains(types, "all") || slices.Contains(types, f.FormType))
	})
}

func (s *Server) listSubmissions(c *call) *apiError {
	id := c.http.PathValue("form")
	form := findEntry(s.lookups.forms, id)
	switch {
	case form == nil:
		return notFound("form", id)
	case form.FormType == blogComment:
		return &apiError{code: http.StatusBadRequest, ErrorType: "FORM_TYPE_NOT_ALLOWED", Message: "Forms of type BLOG_COMMENT are not allowed"}
	}
	type served struct {
		Submission
		Millis int64 `json:"submittedAt"`
	}
	return replyPage(s, c, pageSize{20, 50}, s.submissions(form), func(entry Submission) (served, bool) {
		return served{entry, entry.SubmittedAt.UnixMilli()}, true
	})
}
