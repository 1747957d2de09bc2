package hubspotsim

import (
	"time"

	"github.com/go-json-experiment/json"
)

// Definition is a property as it is served.
type Definition struct {
	Name, Label, Description, GroupName                string
	Type, FieldType, ReferencedObjectType              string
	Calculated, Hidden, HasUniqueValue, HubSpotDefined bool
	ModificationMetadata                               struct{ ReadOnlyValue bool }
	DisplayOrder                                       int
	CreatedAt, UpdatedAt                               time.Time // zero for HubSpot's own
	Options                                            []PropertyOption
}

// PropertyOption is a value that an enumeration offers.
type PropertyOption struct {
	Value, Label string
	DisplayOrder int
	Hidden       bool
}

// Definitions returns the definitions of a type's properties. Sensitive and archived ones are left out.
func (s *Server) Definitions(typeName string) (definitions []Definition) {
	t := s.mustType(typeName)
	s.mu.RLock()
	defer s.mu.RUnlock()
	served := t.definitions(func(p *property) bool { return !p.Archived && p.Sensitivity == NonSensitive })
	if err := json.Unmarshal(appendJSON(nil, served), &definitions, json.MatchCaseInsensitiveNames(true)); err != nil {
		panic("hubspotsim: " + err.Error())
	}
	return definitions
}

// CustomType names a custom object type.
type CustomType struct{ ID, Name, Singular, FullyQualifiedName string }

// CustomTypes returns the custom object types.
func (s *Server) CustomTypes() (types []CustomType) {
	for _, t := range s.types {
		if t.custom() {
			types = append(types, CustomType{t.id, t.name, t.singular, s.qualifiedName(t)})
		}
	}
	return types
}
