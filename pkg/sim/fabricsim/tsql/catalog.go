package tsql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// objectKind is the type column of sys.objects, extended to the things that are not in a schema.
type objectKind string

const (
	kindTable    objectKind = "U"
	kindView     objectKind = "V"
	kindFunction objectKind = "IF"
	kindPolicy   objectKind = "SP"
	kindSchema   objectKind = "schema"
	kindRole     objectKind = "role"
	kindDatabase objectKind = "database"
)

const (
	publicID    = 0
	dboID       = 1
	databaseID  = 2
	sessionUser = 5 // the principal_id that a session sees for itself
	firstUserID = 1000
)

// object is an entry of the catalog. A committed one never changes: DDL puts a clone in its place.
type object struct {
	ID          int64
	Kind        objectKind
	Schema      string `json:",omitempty"`
	Name        string
	Created     time.Time
	Modified    time.Time
	Columns     []column     `json:",omitempty"`
	Grants      []grant      `json:",omitempty"`
	Definition  string       `json:",omitempty"` // the batch that created a view
	References  []objectName `json:",omitempty"`
	SchemaBound bool         `json:",omitempty"` // its References can be neither dropped nor renamed
	Predicates  []predicate  `json:",omitempty"`
	Disabled    bool         `json:",omitempty"` // a policy with STATE = OFF

	version uint64 // the commit that last changed it
}

// column is a column of a table, view or query. DuckDB knows it by position, as c1, c2 and so on.
type column struct {
	Name    string
	Type    sqlType
	NotNull bool   `json:",omitempty"`
	Mask    string `json:",omitempty"`
}

// objectName names a thing in a schema, or with no Schema a schema or role.
type objectName struct{ Schema, Name string }

func (n objectName) String() string { return strings.TrimPrefix(n.Schema+"."+n.Name, ".") }

func (o *object) name() objectName { return objectName{o.Schema, o.Name} }

// storage is the name of a table in DuckDB, which a rename leaves alone.
func (o *object) storage() string { return fmt.Sprintf("t%d", o.ID) }

func (o *object) clone() *object {
	c := *o
	c.Columns, c.Grants = slices.Clone(o.Columns), slices.Clone(o.Grants)
	return &c
}

// catalog is an immutable set of objects.
type catalog struct {
	ignoreCase bool
	objects    map[int64]*object
}

func newCatalog(ignoreCase bool) *catalog {
	return &catalog{ignoreCase, map[int64]*object{
		publicID:   {ID: publicID, Kind: kindRole, Name: "public"},
		dboID:      {ID: dboID, Kind: kindSchema, Name: "dbo"},
		databaseID: {ID: databaseID, Kind: kindDatabase},
		3:          {ID: 3, Kind: kindSchema, Name: "INFORMATION_SCHEMA"},
		4:          {ID: 4, Kind: kindSchema, Name: "sys"},
	}}
}

// with returns the catalog after changes, in which nil stands for a dropped object.
func (c *catalog) with(changes map[int64]*object) *catalog {
	if len(changes) == 0 {
		return c
	}
	objects := maps.Clone(c.objects)
	maps.Copy(objects, changes)
	maps.DeleteFunc(objects, func(_ int64, o *object) bool { return o == nil })
	return &catalog{c.ignoreCase, objects}
}

func (c *catalog) fold(name string) string {
	name = strings.TrimRight(name, " ")
	if c.ignoreCase {
		return strings.ToLower(name)
	}
	return name
}

func (c *catalog) same(a, b objectName) bool {
	return c.fold(a.Name) == c.fold(b.Name) && c.fold(a.Schema) == c.fold(b.Schema)
}

// all lists the objects of the given kinds in order of creation.
func (c *catalog) all(kinds ...objectKind) []*object {
	var found []*object
	for _, o := range c.objects {
		if slices.Contains(kinds, o.Kind) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

var schemaScoped = []objectKind{kindTable, kindView, kindFunction, kindPolicy}

// find returns the object with that name and one of those kinds, or nil.
func (c *catalog) find(name objectName, kinds ...objectKind) *object {
	for _, o := range c.objects {
		if slices.Contains(kinds, o.Kind) && c.same(o.name(), name) {
			return o
		}
	}
	return nil
}

func (c *catalog) schema(name string) *object { return c.find(objectName{Name: name}, kindSchema) }

// binder returns an object that is schema-bound to o, or nil.
func (c *catalog) binder(o *object) *object {
	for _, other := range c.all(schemaScoped...) {
		if other.SchemaBound && slices.ContainsFunc(other.References, func(n objectName) bool { return c.same(n, o.name()) }) {
			return other
		}
	}
	return nil
}

func (c *catalog) columnIndex(columns []column, name string) int {
	name = c.fold(name)
	return slices.IndexFunc(columns, func(col column) bool { return c.fold(col.Name) == name })
}
