package tsql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const productVersion = "12.0.2000.8"

// sessionValue translates the names that take no parentheses.
func (t *translator) sessionValue(name string) expr {
	switch name {
	case "CurrentTimestamp":
		return t.clock(datetimeType)
	case "CurrentUser", "SessionUser", "SystemUser", "User":
		return literal(t.principal, nameType)
	case "@@VERSION":
		return literal("Microsoft Azure SQL Data Warehouse "+productVersion, nameType)
	case "@@LOCK_TIMEOUT":
		return literal(textOf(t.options.lockTimeout.Milliseconds()), intType)
	case "@@TRANCOUNT":
		return typed(strconv.FormatBool(t.tx.explicit()), intType)
	}
	t.refuse(unsupported(name))
	return expr{}
}

func (t *translator) clock(typ sqlType) expr {
	return t.convert(literal(textOf(t.now), timestamp(7)), typ, false)
}

// metadataFunction translates a function of the server or its catalog, and reports whether name is one.
func (t *translator) metadataFunction(name string, args []expr) (expr, bool) {
	switch signature(name, len(args)) {
	case "SYSUTCDATETIME/0", "SYSDATETIME/0":
		return t.clock(timestamp(7)), true
	case "GETDATE/0", "GETUTCDATE/0":
		return t.clock(datetimeType), true
	case "USER_NAME/0", "SUSER_NAME/0", "SUSER_SNAME/0":
		return literal(t.principal, nameType), true
	case "DB_NAME/0":
		return literal(t.metadata().cfg.Name, nameType), true
	case "SERVERPROPERTY/1":
		return property(args[0], map[string]expr{
			"engineedition":  literal("11", intType),
			"productversion": literal(productVersion, nameType),
			"collation":      literal(t.engine.cfg.Collation, nameType),
		}), true
	case "DATABASEPROPERTYEX/2":
		cfg := t.metadata().cfg
		if !t.engine.same(args[0].text, cfg.Name) {
			return typed("NULL", nameType), true
		}
		return property(args[1], map[string]expr{"collation": literal(cfg.Collation, nameType)}), true
	case "HAS_PERMS_BY_NAME/3":
		return typed(strconv.FormatBool(slices.Contains(t.ownPermissions(args[0].text, args[1].text), strings.ToUpper(args[2].text))), intType), true
	case "OBJECT_ID/1", "OBJECT_ID/2":
		return t.objectID(args), true
	case "SCHEMA_ID/1", "SCHEMA_NAME/1", "OBJECT_NAME/1", "OBJECT_SCHEMA_NAME/1", "COL_NAME/2", "TYPE_NAME/1", "USER_NAME/1":
		return t.lookUp(name, args), true
	}
	return expr{}, false
}

func property(name expr, known map[string]expr) expr {
	if e, ok := known[strings.ToLower(name.text)]; ok {
		return e
	}
	return typed("NULL", nameType)
}

// objectID waits for uncommitted DDL on a name that is spelled out. A computed name must be s.t or [s].[t].
func (t *translator) objectID(args []expr) expr {
	kinds := schemaScoped
	if len(args) == 2 {
		kinds = []objectKind{objectKind(strings.ToUpper(strings.TrimSpace(args[1].text)))}
	}
	if !args[0].constant {
		ids := map[string]any{}
		m := t.metadata()
		for _, o := range m.visible(kinds...) {
			ids[m.fold(o.name().String())], ids[m.fold(bracket(o.Schema)+"."+bracket(o.Name))] = o.ID, o.ID
		}
		return t.mapped(ids, args[:1], intType)
	}
	name, ok := t.engine.nameInText(args[0].text)
	if ok && t.err == nil {
		_, err := t.lock(t.ctx, name, shared)
		t.refuse(err)
	}
	if o := t.metadata().find(name, kinds...); ok && o != nil {
		return typed(textOf(o.ID), intType)
	}
	return typed("NULL", intType)
}

// lookUp translates the functions that map an id to a name, or a name to an id.
func (t *translator) lookUp(name string, args []expr) expr {
	m, entries := t.metadata(), map[string]any{}
	var rows rowList // of a name and its id
	switch name {
	case "SCHEMA_ID":
		for _, o := range m.all(kindSchema) {
			entries[m.fold(o.Name)] = o.ID
		}
		return t.mapped(entries, args, intType)
	case "COL_NAME":
		for o, i := range m.columns() {
			rows.add(o.Columns[i].Name, fmt.Sprintf("%d %d", o.ID, i+1))
		}
	case "OBJECT_SCHEMA_NAME":
		for _, o := range m.visible(schemaScoped...) {
			rows.add(o.Schema, o.ID)
		}
	case "OBJECT_NAME":
		objectRows(schemaScoped...)(m, &rows)
	case "SCHEMA_NAME":
		m.schemas(&rows)
	case "TYPE_NAME":
		m.types(&rows)
	case "USER_NAME":
		m.principals(&rows)
	}
	for _, row := range rows {
		entries[textOf(row[1])] = row[0]
	}
	return t.mapped(entries, args, nameType)
}

// mapped looks up its arguments, folded and joined by a space, in entries.
func (t *translator) mapped(entries map[string]any, args []expr, result sqlType) expr {
	parts := make([]string, len(args))
	for i, e := range args {
		parts[i] = t.convert(e, textType, false).sql
	}
	key := strings.Join(parts, " || ' ' || ")
	if t.engine.cfg.Collation == CaseInsensitive {
		key = "lower(" + key + ")"
	}
	return typed(fmt.Sprintf("CAST(CAST(%s AS JSON) AS MAP(VARCHAR, VARCHAR))[%s]", t.jsonLiteral(entries), key), result)
}

// ownPermissions lists what the session may do with a securable, which is nothing if it does not exist.
func (t *translator) ownPermissions(securable, class string) []string {
	m := t.metadata()
	name, _ := t.engine.nameInText(securable)
	held := []string{"SELECT", "INSERT", "UPDATE", "DELETE", "REFERENCES", "ALTER"}
	control := []string{"VIEW DEFINITION", "TAKE OWNERSHIP", "UNMASK", "CONTROL"}
	switch class = strings.ToUpper(class); {
	case class == "DATABASE" && (securable == "" || t.engine.same(name.Name, m.cfg.Name) || t.engine.same(securable, m.cfg.Name)):
		held = append(held, "CONNECT", "CREATE TABLE", "CREATE VIEW", "CREATE SCHEMA")
		control = append(control, "VIEW SECURITY DEFINITION", "ALTER ANY SECURITY POLICY", "ALTER ANY MASK", "ALTER ANY ROLE")
	case class == "SCHEMA" && m.schema(name.Name) != nil:
	case class == "OBJECT" && m.find(name, schemaScoped...) != nil:
	default:
		return nil
	}
	if m.limited {
		return held
	}
	return append(held, control...)
}

func (t *translator) myPermissions(securable, class string) query {
	entity := securable
	if strings.EqualFold(class, "DATABASE") {
		entity = "database"
	}
	var rows rowList
	for _, permission := range t.ownPermissions(securable, class) {
		rows.add(entity, "", permission)
	}
	return t.inlineRows("entity_name subentity_name permission_name", rows)
}
