package hubspot

import (
	"context"
	"net/http"
)

// paging is how a reply, or one record in it, points to its next page.
type paging struct {
	Next *struct {
		After text `json:"after"`
	} `json:"next"`
}

// cursor returns where to go on from, or "" at the end. sent is the cursor that
// fetched this page: following it again would loop for ever.
func (p paging) cursor(sent string) (string, error) {
	switch {
	case p.Next == nil:
		return "", nil
	case p.Next.After == "":
		return "", malformed("it has a next page but no cursor")
	case string(p.Next.After) == sent:
		return "", malformed("its paging cursor repeats")
	default:
		return string(p.Next.After), nil
	}
}

// envelope is what surrounds the results of a reply.
type envelope struct {
	Paging paging    `json:"paging"`
	Status text      `json:"status"`
	Errors []problem `json:"errors"`
}

// check fails a reply that is not a whole answer.
func (e envelope) check(r reply, hasResults bool, scope string) error {
	if err := batchError(r, e.Errors, scope); err != nil {
		return err
	}
	if nothingFound := r.status == http.StatusMultiStatus && len(e.Errors) > 0; !hasResults && !nothingFound {
		return malformed("it has no results field")
	}
	if e.Status != "" && e.Status != "COMPLETE" {
		return malformed("its status is not COMPLETE")
	}
	return nil
}

// results is a reply whose results are of type T.
type results[T any] struct {
	envelope
	Results []T `json:"results"`
}

func decodeResults[T any](r reply, scope string) (results[T], error) {
	var page results[T]
	if err := unmarshal(r.body, &page); err != nil {
		return page, err
	}
	return page, page.check(r, page.Results != nil, scope)
}

// fetchPage makes a call and returns its results and the next cursor.
func fetchPage[T any](ctx context.Context, c *Client, req request, sent string) (items []T, next string, err error) {
	req.decode = func(r reply) error {
		page, err := decodeResults[T](r, req.scope)
		if err != nil {
			return err
		}
		items = page.Results
		next, err = page.Paging.cursor(sent)
		return err
	}
	if err := c.call(ctx, req); err != nil {
		return nil, "", err
	}
	return items, next, nil
}
