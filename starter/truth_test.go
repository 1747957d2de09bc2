package starter

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/config"
)

const schema = "hubspot_data_out_crm"

// row is a table's row by column, without its NULLs.
type row map[string]any

// tables holds rows by the name of their table.
type tables map[string][]row

func (ts tables) add(name string, r row) {
	maps.DeleteFunc(r, func(_ string, v any) bool { return v == nil || v == "" || v == int64(0) || v == time.Time{} })
	ts[name] = append(ts[name], r)
}

// selection is what a sync reads.
type selection struct {
	objects, pairs, events []string
	noHistory              bool
	properties             map[string][]string
}

// everything selects all that the demo account has.
var everything = selection{
	objects: []string{"contacts", "companies", "deals", "cars"},
	pairs:   []string{"contacts:companies", "deals:contacts", "tickets:contacts", "companies:companies", "cars:contacts"},
	events:  []string{"e_visited_page", "pe4242424_test_drive"},
}

func (s selection) settings(more ...string) []string {
	list := func(items []string) string {
		text, _ := json.Marshal(items) // strings always marshal
		return string(text)
	}
	settings := []string{"objects: " + list(s.objects), "associations: " + list(s.pairs), "events: " + list(s.events),
		fmt.Sprint("history: ", !s.noHistory)}
	if s.properties != nil {
		settings = append(settings, "properties:")
		for name, properties := range s.properties {
			settings = append(settings, "  "+name+": "+list(properties))
		}
	}
	return append(settings, more...)
}

func (s selection) narrow(source string, values map[string]string) map[string]string {
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(name, _ string) bool { return !s.has(source, name) })
	return values
}

func (s selection) has(source, property string) bool {
	return s.properties[source] == nil || slices.Contains(s.properties[source], property)
}

// truth works out a selection's tables from the simulator's own records.
func (w *world) truth(s selection) tables {
	want := tables{}
	for _, name := range s.objects {
		w.objectTruth(want, s, name)
	}
	for _, pair := range s.pairs {
		w.pairTruth(want, pair)
	}
	for _, name := range s.events {
		table := "EVENTS_" + strings.ToUpper(regexp.MustCompile(`^(e|pe\d+)_`).ReplaceAllString(name, ""))
		want[table] = nil
		for e := range w.hub.Events(name) {
			r := row{"ID": e.ID, "EVENTTYPE": e.Type, "OBJECTTYPEID": e.ObjectTypeID, "OBJECTID": e.ObjectID, "OCCURREDAT": e.OccurredAt}
			for property, value := range s.narrow(name, e.Properties) {
				r["PROPERTY_"+strings.ToUpper(property)] = value
			}
			want.add(table, r)
		}
	}
	return want
}

func (w *world) objectTruth(want tables, s selection, name string) {
	for record := range w.hub.Records(name) {
		values := s.narrow(name, record.Values)
		want.add("OBJECT_WITH_OBJECT_PROPERTIES", row{"OBJECTTYPEID": record.TypeID, "OBJECTID": record.ID,
			"PROPERTIES": values, "CREATEDAT": record.CreatedAt, "UPDATEDAT": record.UpdatedAt})
		for property, value := range values {
			r := row{"OBJECTTYPEID": record.TypeID, "OBJECTID": record.ID, "NAME": property, "VALUE": value}
			if revisions := record.History[property]; len(revisions) > 0 && !s.noHistory {
				r["UPDATEDAT"] = revisions[0].Timestamp
			}
			want.add("OBJECT_PROPERTIES", r)
		}
		for property, revisions := range record.History {
			for _, v := range revisions {
				if !s.noHistory && s.has(name, property) {
					want.add("OBJECT_PROPERTIES_HISTORY", row{"OBJECTTYPEID": record.TypeID, "OBJECTID": record.ID, "NAME": property,
						"VALUE": v.Value, "UPDATEDAT": v.Timestamp, "SOURCETYPE": v.SourceType, "SOURCEID": v.SourceID, "UPDATEDBYUSERID": v.UpdatedByUserID})
				}
			}
		}
	}
}

// singular is the name of a type in a pair's columns.
func singular(name string) string {
	for _, ending := range [][2]string{{"cars", "cars"}, {"ies", "y"}, {"s", ""}} {
		if stem, ok := strings.CutSuffix(name, ending[0]); ok {
			return strings.ToUpper(stem + ending[1])
		}
	}
	return strings.ToUpper(name)
}

func (w *world) pairTruth(want tables, pair string) {
	from, to, _ := strings.Cut(pair, ":")
	fromID, toID := w.hub.TypeID(from), w.hub.TypeID(to)
	table := strings.ToUpper("ASSOCIATIONS_" + from + "_TO_" + to)
	fromColumn, toColumn := singular(from)+"_OBJECTID", singular(to)+"_OBJECTID"
	if from == to {
		fromColumn, toColumn = "FROM_"+fromColumn, "TO_"+toColumn
	}
	for _, t := range w.hub.AssociationTypes(from, to) {
		want.add("ASSOCIATION_DEFINITIONS", row{"FROMOBJECTTYPEID": fromID, "TOOBJECTTYPEID": toID,
			"CATEGORY": t.Category, "ID": int64(t.TypeID), "LABEL": t.Label, "ISMAINASSOCIATIONDEFINITION": t.Label == ""})
	}
	want[table] = nil
	for link := range w.hub.Links(from, to) {
		for _, t := range link.Types {
			want.add("ASSOCIATIONS", row{"FROMOBJECTTYPEID": fromID, "FROMOBJECTID": link.FromID, "TOOBJECTTYPEID": toID,
				"TOOBJECTID": link.ToID, "ASSOCIATIONCATEGORY": t.Category, "ASSOCIATIONTYPEID": int64(t.TypeID)})
			want.add(table, row{fromColumn: link.FromID, toColumn: link.ToID, "ASSOCIATIONCATEGORY": t.Category,
				"ASSOCIATIONTYPEID": int64(t.TypeID), "LABEL": t.Label, "ISMAINASSOCIATIONDEFINITION": t.Label == ""})
		}
	}
}

// query runs SQL on the world's destination, and leaves NULLs out of the rows.
func (w *world) query(sql string) []row {
	w.Helper()
	settings, err := config.Load(filepath.Join(w.dir, config.FileName))
	require.NoError(w, err)
	connections := connectTo(settings)
	defer func() { require.NoError(w, connections.Close()) }()
	warehouse, err := connections.Warehouse(w.destination)
	require.NoError(w, err)

	var names []string
	var rows []row
	require.NoError(w, warehouse.Query(w.Context(), sql, func(header []string) error {
		names = header
		return nil
	}, func(values []any) error {
		r := row{}
		for i, v := range values {
			if v != nil {
				r[names[i]] = v
			}
		}
		rows = append(rows, r)
		return nil
	}))
	return rows
}

// table returns a table of the sync crm as truth gives it.
func (w *world) table(name string) []row {
	w.Helper()
	rows := w.query(fmt.Sprintf(`SELECT * FROM "%s"."%s"`, schema, name))
	for _, r := range rows {
		require.Contains(w, r, "INGESTEDAT")
		delete(r, "INGESTEDAT")
		if text, ok := r["PROPERTIES"].(string); ok {
			var values map[string]string
			require.NoError(w, json.Unmarshal([]byte(text), &values))
			r["PROPERTIES"] = values
		}
	}
	return rows
}

// requireTables compares every row of each table.
func (w *world) requireTables(want tables) {
	w.Helper()
	for name, rows := range want {
		w.requireRows(name, rows, w.table(name))
	}
}

func (w *world) requireRows(name string, want, got []row) {
	w.Helper()
	surplus := map[string]int{}
	for sign, rows := range map[int][]row{-1: want, 1: got} {
		for _, r := range rows {
			r = maps.Clone(r)
			for column, v := range r {
				if at, ok := v.(time.Time); ok {
					r[column] = at.UTC()
				}
			}
			text, err := json.Marshal(r, json.Deterministic(true))
			require.NoError(w, err)
			surplus[string(text)] += sign
		}
	}
	var differences []string
	for text, n := range surplus {
		if n != 0 {
			differences = append(differences, fmt.Sprintf("%.400s %+d", text, n))
		}
	}
	slices.Sort(differences)
	require.Empty(w, strings.Join(differences[:min(len(differences), 6)], "\n"), "%s differs in %d rows", name, len(differences))
}

// tableNames lists what is in the schema of the sync crm.
func (w *world) tableNames() []string {
	var names []string
	for _, r := range w.query(`SELECT TABLE_NAME AS name FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = '` + schema + `'`) {
		names = append(names, fmt.Sprint(r["name"]))
	}
	return names
}

// requireExact requires that the schema holds these tables and its log, and that nothing is left over anywhere.
func (w *world) requireExact(want tables) {
	w.Helper()
	w.requireTables(want)
	require.ElementsMatch(w, append(slices.Collect(maps.Keys(want)), "SYNC_LOG"), w.tableNames())
	require.Empty(w, w.files(".hubweave/spool/runs"))
	uploads, err := w.fabric.Files()
	require.NoError(w, err)
	require.Empty(w, uploads)
}
