package hubspot

import (
	"net/url"
	"strings"
)

const (
	idProperty = "hs_object_id"
	// maxQueryLength leaves room for the rest of a URL, which HubSpot has been
	// seen to refuse at about 16,200 characters.
	maxQueryLength = 15_000
)

// Selection is the properties to read, prepared once for many calls. Replies
// are filtered to its names. A nil Selection reads ids and times only.
type Selection struct {
	names    map[string]string // each to itself, so that records share one copy
	history  bool
	archived bool
	query    string // URL parameters
	members  []byte // members of a JSON body
}

// idsOnly names one property, because naming none brings HubSpot's defaults.
var idsOnly = &Selection{query: "properties=" + idProperty, members: []byte(`"properties":["` + idProperty + `"]`)}

// NewSelection selects the named properties, with their revisions if history is set.
func NewSelection(names []string, history bool) *Selection {
	if len(names) == 0 {
		return idsOnly
	}
	s := &Selection{names: make(map[string]string, len(names)), history: history}
	var escaped []string
	var quoted []byte
	for _, name := range names {
		if _, repeated := s.names[name]; !repeated {
			s.names[name] = name
			escaped = append(escaped, url.QueryEscape(name))
			quoted = appendQuoted(append(quoted, ','), name)
		}
	}
	list, array := strings.Join(escaped, ","), "["+string(quoted[1:])+"]"
	s.query, s.members = "properties="+list, []byte(`"properties":`+array)
	if history {
		s.query += "&propertiesWithHistory=" + list
		s.members = append(s.members, `,"propertiesWithHistory":`+array...)
	}
	return s
}

// Archived returns the selection for reading the recycle bin, in place of the live records.
func (s *Selection) Archived() *Selection {
	archived := *s.orIDs()
	archived.archived = true
	return &archived
}

// IDs returns the selection of only the ids and times of the same records.
func (s *Selection) IDs() *Selection {
	if s.orIDs().archived {
		return idsOnly.Archived()
	}
	return idsOnly
}

// FitsURL reports whether List can carry the selection. With history each name counts twice.
func (s *Selection) FitsURL() bool { return len(s.orIDs().query) <= maxQueryLength }

func (s *Selection) orIDs() *Selection {
	if s == nil {
		return idsOnly
	}
	return s
}
