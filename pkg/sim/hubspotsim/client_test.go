package hubspotsim_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

const (
	objects  = "/crm/objects/2026-09/"
	contacts = objects + "contacts"
	details  = "/account-info/2026-09/details"
	pairs    = "/crm/associations/2026-09/"
	events   = "/events/event-occurrences/2026-09"
)

type body = map[string]any

// account is a running simulator and a raw HTTP client for it.
type account struct {
	*hubspotsim.Running
	t *testing.T
}

func start(t *testing.T, o hubspotsim.Options) account {
	t.Helper()
	running, err := hubspotsim.Start(o)
	require.NoError(t, err)
	t.Cleanup(running.Close)
	return account{running, t}
}

func demo(t *testing.T, quirks hubspotsim.Quirks) account {
	t.Helper()
	o := hubspotsim.Demo()
	o.Quirks = quirks
	return start(t, o)
}

func onlyContacts(records int) hubspotsim.Options {
	return hubspotsim.Options{Types: []hubspotsim.TypeSpec{{Name: "contacts", Records: records}}}
}

type paging struct{ Next struct{ After string } }

// result has the fields of every kind of result.
type result struct {
	ID, Name, Category    string
	Properties            map[string]*string
	PropertiesWithHistory map[string][]struct {
		Value                *string
		Timestamp            time.Time
		SourceType, SourceID string
		UpdatedByUserID      int64
	}
	CreatedAt, UpdatedAt, OccurredAt time.Time
	Associations                     map[string]struct {
		Results []result
		Paging  paging
	}
	From struct{ ID string }
	To   []struct {
		ToObjectID       json.Number
		AssociationTypes []hubspotsim.AssociationType
	}
	Paging               paging
	ObjectID, ObjectType string
}

type reply struct {
	code   int
	header http.Header
	text   string

	Results                       []result
	Paging                        paging
	Total, NumErrors              int
	Message, Category, PolicyName string
	Errors                        []struct {
		Category, SubCategory string
		Context               map[string][]string
	}
}

// try sends a GET, or a POST if there is a payload.
func (a account) try(path, authorization string, payload body) (r reply, err error) {
	method, encoded := http.MethodGet, []byte{}
	if payload != nil {
		method = http.MethodPost
		if encoded, err = json.Marshal(payload); err != nil {
			return r, err
		}
	}
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.URL+path, strings.NewReader(string(encoded)))
	if err != nil {
		return r, err
	}
	request.Header.Set("Authorization", authorization)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return r, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	r = reply{code: response.StatusCode, header: response.Header, text: string(text)}
	if err == nil && strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		require.True(a.t, json.Valid(text), "%s gave invalid JSON", path)
		if !strings.Contains(path, "schemas") && !strings.Contains(path, "definitions") {
			err = json.Unmarshal(text, &r)
		}
	}
	return r, err
}

func (a account) post(path string, payload body) reply {
	a.t.Helper()
	r, err := a.try(path, "Bearer "+a.Token(), payload)
	require.NoError(a.t, err)
	return r
}

func (a account) get(path string) reply {
	a.t.Helper()
	return a.post(path, nil)
}

// all follows the cursors of a GET, passing each on exactly as it came.
func (a account) all(path string) (results []result) {
	a.t.Helper()
	for next := path; ; {
		r := a.get(next)
		require.Equal(a.t, http.StatusOK, r.code, r.text)
		results = append(results, r.Results...)
		if r.Paging.Next.After == "" {
			return results
		}
		next = path + "&after=" + r.Paging.Next.After
	}
}

func (a account) ids(typeName string) []int64 { return slices.Collect(a.IDs(typeName)) }

func (a account) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	require.NoError(a.t, err)
	return n
}

func (a account) idsIn(results []result) (ids []int64) {
	for _, r := range results {
		ids = append(ids, a.number(r.ID))
	}
	return ids
}

func (a account) propertyNames(typeName string) (names []string) {
	for _, p := range a.get("/crm/properties/2026-09/" + typeName).Results {
		names = append(names, p.Name)
	}
	return names
}

func inputs(ids ...int64) []body {
	all := make([]body, len(ids))
	for i, id := range ids {
		all[i] = body{"id": fmt.Sprint(id)}
	}
	return all
}

func filter(property, operator string, value any) body {
	return body{"propertyName": property, "operator": operator, "value": fmt.Sprint(value)}
}

func where(filters ...body) body {
	return body{"filterGroups": []body{{"filters": filters}}, "limit": 200}
}
