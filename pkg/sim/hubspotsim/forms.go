package hubspotsim

import (
	"iter"
	"time"
)

// Form is a form that visitors fill in.
type Form struct {
	ID             string            `json:"id"`
	Name           string            `json:"name"`
	FormType       string            `json:"formType"` // hubspot, captured, flow or blog_comment
	FieldGroups    []FieldGroup      `json:"fieldGroups"`
	Configuration  map[string]string `json:"configuration"`
	DisplayOptions map[string]string `json:"displayOptions"`
	CreatedAt      time.Time         `json:"createdAt"`
	UpdatedAt      time.Time         `json:"updatedAt"`
	Archived       bool              `json:"archived"`
}

// FieldGroup is a row of a form.
type FieldGroup struct {
	Fields []FormField `json:"fields"`
}

// FormField is an input of a form.
type FormField struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
}

// Submission is one filling in of a form.
type Submission struct {
	ConversionID string           `json:"conversionId,omitzero"` // old ones have none
	SubmittedAt  time.Time        `json:"-"`                     // served in milliseconds
	PageURL      string           `json:"pageUrl,omitzero"`
	Values       []SubmittedValue `json:"values"` // a name can repeat
}

// SubmittedValue is an answer in a submission.
type SubmittedValue struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

const defaultFormType, blogComment = "hubspot", "blog_comment"

func (f Form) key() string { return f.ID }

func (s *Server) defineForms() {
	l := &s.lookups
	l.forms = generate(s.options.Lookups.Forms, func(i int) Form {
		f := Form{
			ID: guid(hashOf(l.seed+uint64(i), "form")), Name: l.entryName("Form", i), Archived: i%5 == 4,
			FormType:      []string{defaultFormType, "captured", defaultFormType, "flow"}[i%4],
			FieldGroups:   []FieldGroup{{[]FormField{{"email", true}}}, {[]FormField{{"message", false}, {"interests", false}}}},
			Configuration: map[string]string{"language": "en"}, DisplayOptions: map[string]string{"submitButtonText": "Envoyer ✉"},
		}
		if f.CreatedAt, f.UpdatedAt = entryTimes(i); i == 2 {
			f.FormType = blogComment
		}
		return f
	})
}

// submissions come newest first, two to a millisecond. The oldest tenth have no conversion id.
func (s *Server) submissions(f *Form) series[Submission] {
	if f == nil || f.FormType == blogComment {
		return series[Submission]{}
	}
	count, seed := s.options.Lookups.SubmissionsPerForm, hashOf(s.lookups.seed, f.ID)
	return series[Submission]{count, func(i int) Submission {
		serial := count - 1 - i // from the oldest
		h := mix(seed + uint64(serial))
		entry := Submission{
			SubmittedAt: utc(firstModified + int64(serial/2)*(yearMillis/int64(count))),
			Values: []SubmittedValue{
				{"email", pick(words, h) + idText(int64(serial)) + "@example.com"}, {"message", awkwardTexts[serial%len(awkwardTexts)]},
				{"interests", "golf"}, {"interests", "jazz"},
			}[:2+serial%3],
		}
		if serial >= count/10 {
			entry.ConversionID = guid(h)
		}
		if serial%4 > 0 {
			entry.PageURL = eventValue("hs_url", h)
		}
		return entry
	}}
}

// Forms returns the forms of every type, archived ones included.
func (s *Server) Forms() []Form { return snapshot(s, &s.lookups.forms) }

// Submissions yields the submissions of a form, newest first, and none of a form that is not served.
func (s *Server) Submissions(formID string) iter.Seq[Submission] {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.submissions(findEntry(s.lookups.forms, formID)).all()
}
