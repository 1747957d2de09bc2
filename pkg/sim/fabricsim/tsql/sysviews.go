package tsql

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// metadataView is the catalog as one session sees it.
type metadataView struct {
	*catalog
	cfg       Config
	principal string
	limited   bool // the protections that others have set are hidden
}

// rowList collects the rows of a catalog view.
type rowList [][]any

func (l *rowList) add(values ...any) { *l = append(*l, values) }

const objectColumns = "name object_id:i schema_id:i parent_object_id:i type type_desc create_date:d modify_date:d is_ms_shipped:b"

// systemViews gives the columns and rows of each catalog view. A column is text, or :i int, :b bit or :d datetime.
var systemViews = map[string]struct {
	columns string
	rows    func(metadataView, *rowList)
}{
	"sys.objects":             {objectColumns, objectRows(schemaScoped...)},
	"sys.tables":              {objectColumns, objectRows(kindTable)},
	"sys.views":               {objectColumns, objectRows(kindView)},
	"sys.security_policies":   {objectColumns + " is_enabled:b is_schema_bound:b", objectRows(kindPolicy)},
	"sys.columns":             {columnColumns, columnRows(false)},
	"sys.masked_columns":      {columnColumns + " masking_function", columnRows(true)},
	"sys.schemas":             {"name schema_id:i principal_id:i", metadataView.schemas},
	"sys.types":               {"name system_type_id:i user_type_id:i", metadataView.types},
	"sys.databases":           {"name database_id:i collation_name", metadataView.databases},
	"sys.database_principals": {"name principal_id:i type type_desc", metadataView.principals},
	"sys.database_permissions": {
		"class:i class_desc major_id:i minor_id:i grantee_principal_id:i grantor_principal_id:i type permission_name state state_desc",
		metadataView.permissions,
	},
	"sys.security_predicates": {
		"object_id:i security_predicate_id:i target_object_id:i predicate_definition predicate_type:i predicate_type_desc",
		metadataView.predicates,
	},
	"sys.sql_expression_dependencies": {
		"referencing_id:i referencing_minor_id:i referencing_class:i is_schema_bound_reference:b referenced_class:i " +
			"referenced_database_name referenced_schema_name referenced_entity_name referenced_id:i referenced_minor_id:i",
		metadataView.dependencies,
	},
	"INFORMATION_SCHEMA.SCHEMATA": {"CATALOG_NAME SCHEMA_NAME SCHEMA_OWNER", metadataView.standardSchemas},
	"INFORMATION_SCHEMA.TABLES":   {"TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_TYPE", metadataView.standardTables},
	"INFORMATION_SCHEMA.COLUMNS": {
		"TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION:i COLUMN_DEFAULT IS_NULLABLE DATA_TYPE CHARACTER_MAXIMUM_LENGTH:i " +
			"CHARACTER_OCTET_LENGTH:i NUMERIC_PRECISION:i NUMERIC_SCALE:i DATETIME_PRECISION:i COLLATION_NAME",
		metadataView.standardColumns,
	},
}

const columnColumns = "object_id:i name column_id:i system_type_id:i user_type_id:i max_length:i precision:i scale:i collation_name is_nullable:b is_masked:b"

func (t *translator) metadata() metadataView {
	t.touch(&t.usesCatalog)
	return metadataView{t.catalog(), t.engine.cfg, t.principal, t.engine.switches.Load().GrantsHidden}
}

func (t *translator) systemView(name objectName) query {
	for known, view := range systemViews {
		if !t.engine.same(known, name.String()) {
			continue
		}
		if t.touch(&t.usesCatalog); t.err != nil || t.refuse(t.awaitCatalog(t.ctx)) {
			return query{}
		}
		var rows rowList
		view.rows(t.metadata(), &rows)
		return t.inlineRows(view.columns, rows)
	}
	if name.String() == "sys.external_file_formats" || strings.HasPrefix(name.String(), "sys.dm_") {
		t.refuse(fail(15871, "'%s' is not supported.", name))
	}
	t.refuse(invalidObject(name))
	return query{}
}

// inlineRows hands rows to DuckDB as one JSON literal, which it reads far faster than VALUES.
func (t *translator) inlineRows(columns string, rows rowList) query {
	var row []expr
	for i, c := range strings.Fields(columns) {
		name, code, _ := strings.Cut(c, ":")
		e := typed(fmt.Sprintf("r[%d]", i+1), map[string]sqlType{"": nvarchar(4000), "i": intType, "b": bitType, "d": datetimeType}[code])
		e.name = name
		row = append(row, e)
	}
	list, out := selectList(row)
	return query{fmt.Sprintf(`SELECT %s FROM (SELECT unnest(from_json(%s, '[["VARCHAR"]]')) AS r)`, list, t.jsonLiteral(rows)), out}
}

func (t *translator) jsonLiteral(value any) string {
	text, err := json.Marshal(value)
	t.refuse(err)
	return quote(string(text))
}

// when is value, or NULL unless the condition holds.
func when(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}

// visible lists the objects of those kinds that the session may know of.
func (m metadataView) visible(kinds ...objectKind) []*object {
	return slices.DeleteFunc(m.all(kinds...), func(o *object) bool {
		return m.limited && (o.Kind == kindPolicy || o.Kind == kindRole && o.ID != publicID)
	})
}

var typeDescriptions = map[objectKind]string{
	kindTable: "USER_TABLE", kindView: "VIEW", kindFunction: "SQL_INLINE_TABLE_VALUED_FUNCTION", kindPolicy: "SECURITY_POLICY",
}

func objectRows(kinds ...objectKind) func(metadataView, *rowList) {
	return func(m metadataView, rows *rowList) {
		for _, o := range m.visible(kinds...) {
			rows.add(o.Name, o.ID, m.schema(o.Schema).ID, 0, fmt.Sprintf("%-2s", o.Kind), typeDescriptions[o.Kind],
				textOf(o.Created), textOf(o.Modified), false, !o.Disabled, o.SchemaBound)
		}
	}
}

// columns yields each table and view with the index of each of its columns.
func (m metadataView) columns() iter.Seq2[*object, int] {
	return func(yield func(*object, int) bool) {
		for _, o := range m.all(kindTable, kindView) {
			for i := range o.Columns {
				if !yield(o, i) {
					return
				}
			}
		}
	}
}

func (m metadataView) collation(typ sqlType) any {
	return when(typ.Kind == VarChar, cmp.Or(typ.Collation, m.cfg.Collation))
}

func columnRows(onlyMasked bool) func(metadataView, *rowList) {
	return func(m metadataView, rows *rowList) {
		for o, i := range m.columns() {
			c := o.Columns[i]
			if typ, masked := c.Type, c.Mask != "" && !m.limited; masked || !onlyMasked {
				rows.add(o.ID, c.Name, i+1, typ.id(), typ.id(), cmp.Or(typ.Length, kinds[typ.Kind].size),
					cmp.Or(typ.Precision, kinds[typ.Kind].digits), typ.Scale, m.collation(typ), !c.NotNull, masked, c.Mask)
			}
		}
	}
}

func (m metadataView) standardColumns(rows *rowList) {
	for o, i := range m.columns() {
		c := o.Columns[i]
		typ, nullable := c.Type, "YES"
		if c.NotNull {
			nullable = "NO"
		}
		length := when(typ.Length != 0, typ.Length)
		rows.add(m.cfg.Name, o.Schema, o.Name, c.Name, i+1, nil, nullable, typ.name(), length, length,
			when(isNumber(typ.Kind), cmp.Or(typ.Precision, kinds[typ.Kind].digits)), when(isInteger(typ.Kind) || typ.Kind == Decimal, typ.Scale),
			when(isTemporal(typ.Kind), typ.Scale), m.collation(typ))
	}
}

func (m metadataView) standardTables(rows *rowList) {
	for _, o := range m.all(kindTable, kindView) {
		rows.add(m.cfg.Name, o.Schema, o.Name, map[objectKind]string{kindTable: "BASE TABLE", kindView: "VIEW"}[o.Kind])
	}
}

func (m metadataView) standardSchemas(rows *rowList) {
	for _, o := range m.all(kindSchema) {
		rows.add(m.cfg.Name, o.Name, "dbo")
	}
}

func (m metadataView) schemas(rows *rowList) {
	for _, o := range m.all(kindSchema) {
		rows.add(o.Name, o.ID, dboID)
	}
}

func (m metadataView) databases(rows *rowList) { rows.add(m.cfg.Name, databaseID, m.cfg.Collation) }

func (metadataView) types(rows *rowList) {
	for _, kind := range precedence[1:] {
		rows.add(kinds[kind].name, kinds[kind].id, kinds[kind].id)
	}
	for _, name := range slices.Sorted(maps.Keys(aliases)) {
		rows.add(name, aliases[name].id, aliases[name].id)
	}
}

func (m metadataView) principals(rows *rowList) {
	rows.add("dbo", dboID, "S", "SQL_USER")
	rows.add(m.principal, sessionUser, "E", "EXTERNAL_USER")
	for _, o := range m.visible(kindRole) {
		rows.add(o.Name, o.ID, "R", "DATABASE_ROLE")
	}
}

func (m metadataView) permissions(rows *rowList) {
	rows.add(0, "DATABASE", 0, 0, sessionUser, dboID, "CO", "CONNECT", "G", granted)
	if m.limited {
		return
	}
	rows.add(0, "DATABASE", 0, 0, dboID, dboID, "CO", "CONNECT", "G", granted)
	for _, o := range m.all(kindDatabase, kindSchema, kindTable, kindView, kindFunction) {
		class, description, id := 1, "OBJECT_OR_COLUMN", o.ID
		switch o.Kind {
		case kindDatabase:
			class, description, id = 0, "DATABASE", 0
		case kindSchema:
			class, description = 3, "SCHEMA"
		}
		for _, g := range o.Grants {
			state := map[grantState]string{granted: "G", grantable: "W", denied: "D"}[g.State]
			rows.add(class, description, id, g.Column, g.Grantee, dboID, permissionTypes[g.Permission], g.Permission, state, g.State)
		}
	}
}

func (m metadataView) predicates(rows *rowList) {
	for _, o := range m.visible(kindPolicy) {
		for i, p := range o.Predicates {
			rows.add(o.ID, i+1, p.Table, p.Definition, 0, p.Type)
		}
	}
}

func (m metadataView) dependencies(rows *rowList) {
	for _, o := range m.visible(schemaScoped...) {
		for _, name := range o.References {
			var id any
			if target := m.find(name, schemaScoped...); target != nil {
				id = target.ID
			}
			rows.add(o.ID, 0, 1, o.SchemaBound, 1, nil, name.Schema, name.Name, id, 0)
		}
	}
}
