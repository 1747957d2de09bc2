package push

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Row is a converted row.
type Row struct {
	Position   int64             `json:"-"`
	Key        string            `json:"key,omitzero"`
	Properties map[string]string `json:"properties,omitempty"`
	Links      []Target          `json:"links,omitempty"`
}

// Target is a record that a row is to be linked to.
type Target struct {
	// Link is an index into the plan's.
	Link int    `json:"link"`
	Key  string `json:"key"`

	id int64
}

// decideConventions reads the source for how its numbers and dates are written.
func (m *mapping) decideConventions(ctx context.Context, source Source) error {
	fields := slices.Concat(m.fields, m.linkColumns)
	err := source.each(ctx, func(position int64, cells []string) error {
		for _, f := range fields {
			f.observe(position, cells[f.column])
		}
		return nil
	})
	for _, f := range fields {
		if cause, fix := f.decide(m.columns[f.column].Name); cause != "" && err == nil {
			err = m.bad(f.setting, cause, fix)
		}
	}
	return err
}

// row converts one row. An error is the reason to reject it.
func (m *mapping) row(position int64, cells []string) (r Row, err error) {
	r = Row{Position: position, Properties: map[string]string{}}
	convert := func(f field, text string) string {
		value, failure := f.convert(text)
		if failure != nil && err == nil {
			err = fmt.Errorf("the value in %s %w", m.columns[f.column].Name, failure)
		}
		return value
	}
	for _, f := range m.fields {
		switch text := cells[f.column]; {
		case strings.TrimSpace(text) != "" && f.property == m.Key:
			r.Key = convert(f, text)
		case strings.TrimSpace(text) != "":
			r.Properties[f.property] = convert(f, text)
		case f.clear:
			r.Properties[f.property] = ""
		}
	}
	for i, f := range m.linkColumns {
		for text := range strings.SplitSeq(cells[f.column], ";") {
			if strings.TrimSpace(text) != "" {
				r.Links = append(r.Links, Target{Link: i, Key: convert(f, text)})
			}
		}
	}
	switch {
	case err != nil:
	case m.Key != "" && r.Key == "":
		err = fmt.Errorf("it has no %s", m.Key)
	case m.Key == "" && len(r.Properties) == 0:
		err = errors.New("it has no values")
	}
	return r, err
}
