package dataout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

// row maps a column's name to its value as text, and leaves out NULLs and INGESTEDAT.
type row = map[string]string

func at(micros int64) time.Time { return time.UnixMicro(micros) }

func after(earlier []table.Column) Layout {
	return Layout{Schema: "s", Ingested: at(99), Earlier: func(table.ID) []table.Column { return earlier }}
}

func resume(t *testing.T, f spool.Folder) *spool.Output {
	out, err := spool.Resume(f)
	require.NoError(t, err)
	t.Cleanup(out.Close)
	return out
}

// land writes items through the feeds, and returns the rows that each table then has in f.
func land[T any, P interface {
	*T
	String() string
}](t *testing.T, f spool.Folder, feeds []layout.Feed[P], items ...T) map[string][]row {
	out := resume(t, f)
	for i := range items {
		require.NoError(t, layout.Sink(out, feeds)(&items[i]))
	}
	require.NoError(t, out.Commit(spool.Checkpoint{}))
	tables := map[string][]row{}
	for _, feed := range feeds {
		parts, err := (&spool.Manifest{Folder: f}).CatchUp(feed.Table.ID)
		require.NoError(t, err)
		for _, part := range parts {
			part.Path = f.Locate(part.Path)
			tables[feed.Table.Name] = append(tables[feed.Table.Name], readPart(t, part)...)
		}
	}
	return tables
}

func readPart(t *testing.T, part table.Part) []row {
	r, err := file.OpenParquetFile(part.Path, false)
	require.NoError(t, err)
	defer func() { require.NoError(t, r.Close()) }()
	rows := make([]row, part.Rows)
	for i := range rows {
		rows[i] = row{}
	}
	for i, name := range part.Columns {
		chunk, err := r.RowGroup(0).Column(i)
		require.NoError(t, err)
		switch chunk := chunk.(type) {
		case *file.Int64ColumnChunkReader:
			fill(t, rows, name, chunk.ReadBatch)
		case *file.BooleanColumnChunkReader:
			fill(t, rows, name, chunk.ReadBatch)
		case *file.ByteArrayColumnChunkReader:
			fill[parquet.ByteArray](t, rows, name, chunk.ReadBatch)
		}
	}
	for _, r := range rows {
		require.Equal(t, "99", r[part.Columns[len(part.Columns)-1]])
		delete(r, "INGESTEDAT")
	}
	return rows
}

func fill[T any](t *testing.T, rows []row, name string, read func(int64, []T, []int16, []int16) (int64, int, error)) {
	values, levels := make([]T, len(rows)), make([]int16, len(rows))
	_, _, err := read(int64(len(rows)), values, levels, nil)
	require.NoError(t, err)
	for i, level := range levels {
		if level == 1 {
			rows[i][name], values = fmt.Sprint(values[0]), values[1:]
		}
	}
}

func scratch(t *testing.T) spool.Folder { return spool.Open(t.TempDir()) }

var deals = hubspot.ObjectType{ID: "0-3", Name: "deals", Singular: "deal"}

func TestObjectTables(t *testing.T) {
	record := hubspot.Record{ID: 1<<53 + 1, CreatedAt: at(1), UpdatedAt: at(5), Values: []hubspot.Value{{Name: "stage", Text: "won"}}, History: []hubspot.Revision{
		{Name: "stage", Text: "won", At: at(4), SourceType: "CRM_UI", SourceID: "userId:7", UserID: 7},
		{Name: "stage", Text: "open", At: at(2)},
		{Name: "amount", At: at(5)},
	}}
	of := func(r row) row {
		r["OBJECTTYPEID"], r["OBJECTID"] = "0-3", "9007199254740993"
		return r
	}
	require.Equal(t, map[string][]row{
		"OBJECT_WITH_OBJECT_PROPERTIES": {of(row{"PROPERTIES": `{"stage":"won"}`, "CREATEDAT": "1", "UPDATEDAT": "5"})},
		"OBJECT_PROPERTIES":             {of(row{"NAME": "stage", "VALUE": "won", "UPDATEDAT": "4"})},
		"OBJECT_PROPERTIES_HISTORY": {
			of(row{"NAME": "stage", "VALUE": "won", "UPDATEDAT": "4", "SOURCETYPE": "CRM_UI", "SOURCEID": "userId:7", "UPDATEDBYUSERID": "7"}),
			of(row{"NAME": "stage", "VALUE": "open", "UPDATEDAT": "2"}),
			of(row{"NAME": "amount", "UPDATEDAT": "5"}),
		},
	}, land(t, scratch(t), after(nil).Objects(extract.Objects{Type: deals, History: true}), record))
}

func TestValuesStayHubSpotsTextWhateverTheirDeclaredTypeOrLength(t *testing.T) {
	want := row{"ids": "1;2;3", "whole": "67340.0", "millis": "1633996800000", "fraction": "1633996800000.0",
		"quo\"te": "\"\\\n\x00日本😀", "body": strings.Repeat("é", 500_000)}
	var record hubspot.Record
	for name, text := range want {
		record.Values = append(record.Values, hubspot.Value{Name: name, Text: text})
	}
	tables := land(t, scratch(t), after(nil).Objects(extract.Objects{Type: deals}), record)
	require.Len(t, tables, 2)
	var object row
	require.NoError(t, json.Unmarshal([]byte(tables["OBJECT_WITH_OBJECT_PROPERTIES"][0]["PROPERTIES"]), &object))
	require.Equal(t, want, object)
	values := row{}
	for _, r := range tables["OBJECT_PROPERTIES"] {
		require.NotContains(t, r, "UPDATEDAT")
		values[r["NAME"]] = r["VALUE"]
	}
	require.Equal(t, want, values)
}

func TestAssociationTablesHaveARowPerLinkAndType(t *testing.T) {
	pair := extract.Pair{From: deals, To: hubspot.ObjectType{ID: "0-8", Name: "line_items", Singular: "line_item"}}
	plain, primary := hubspot.LinkType{Category: "H", ID: 19}, hubspot.LinkType{Category: "U", ID: 5, Label: "Décideur"}
	require.Equal(t, map[string][]row{
		"ASSOCIATIONS": {
			{"FROMOBJECTTYPEID": "0-3", "FROMOBJECTID": "1", "TOOBJECTTYPEID": "0-8", "TOOBJECTID": "2", "ASSOCIATIONCATEGORY": "H", "ASSOCIATIONTYPEID": "19"},
			{"FROMOBJECTTYPEID": "0-3", "FROMOBJECTID": "1", "TOOBJECTTYPEID": "0-8", "TOOBJECTID": "2", "ASSOCIATIONCATEGORY": "U", "ASSOCIATIONTYPEID": "5"},
		},
		"ASSOCIATIONS_DEALS_TO_LINE_ITEMS": {
			{"DEAL_OBJECTID": "1", "LINE_ITEM_OBJECTID": "2", "ASSOCIATIONCATEGORY": "H", "ASSOCIATIONTYPEID": "19", "ISMAINASSOCIATIONDEFINITION": "true"},
			{"DEAL_OBJECTID": "1", "LINE_ITEM_OBJECTID": "2", "ASSOCIATIONCATEGORY": "U", "ASSOCIATIONTYPEID": "5", "LABEL": "Décideur", "ISMAINASSOCIATIONDEFINITION": "false"},
		},
	}, land(t, scratch(t), after(nil).Links(pair), hubspot.Link{From: 1, To: 2, Type: plain}, hubspot.Link{From: 1, To: 2, Type: primary}))
	require.Equal(t, map[string][]row{"ASSOCIATION_DEFINITIONS": {
		{"FROMOBJECTTYPEID": "0-3", "TOOBJECTTYPEID": "0-8", "CATEGORY": "U", "ID": "5", "LABEL": "Décideur", "ISMAINASSOCIATIONDEFINITION": "false"},
	}}, land(t, scratch(t), after(nil).LinkTypes(pair), primary))
	require.Equal(t, []string{"FROM_DEAL_OBJECTID", "TO_DEAL_OBJECTID"}, after(nil).Links(extract.Pair{From: deals, To: deals})[1].Table.ColumnNames()[:2])
}

func TestEventTablesDropTheirPrefix(t *testing.T) {
	for name, want := range map[string]string{"e_visited_page": "EVENTS_VISITED_PAGE", "pe42_e_test-drive": "EVENTS_E_TEST_DRIVE", "ae7_ping": "EVENTS_AE7_PING"} {
		require.Equal(t, want, after(nil).Events(extract.Events{Type: name})[0].Table.Name)
	}
}

// columns maps each property to its column.
func columns(t *table.Table) map[string]string {
	names := map[string]string{}
	for _, c := range t.Columns {
		if property, ok := strings.CutPrefix(c.Source, "properties."); ok {
			names[property] = c.Name
		}
	}
	return names
}

func TestLongAndCollidingColumnsKeepTheirMeaning(t *testing.T) {
	long := strings.Repeat("x", 130)
	cut := table.Identifier("PROPERTY_" + long)
	want := map[string]string{"a b": "PROPERTY_A_B", "a-b": "PROPERTY_A_B_2", long + "1": cut, long + "2": cut[:126] + "_2"}
	first := after(nil).Events(extract.Events{Type: "e_x", Properties: []string{"a b", "a-b", long + "1", long + "2"}})[0].Table
	require.Equal(t, want, columns(first))

	// The properties that had the plain names are gone, and newcomers want them.
	second := after(first.Columns).Events(extract.Events{Type: "e_x", Properties: []string{"a_b", "a_b_2", long + "2", "a-b"}})[0].Table
	want["a_b"], want["a_b_2"] = "PROPERTY_A_B_3", "PROPERTY_A_B_2_2"
	require.Equal(t, want, columns(second))
}

func TestEventPropertiesFoundLateSurviveAResume(t *testing.T) {
	f, source := scratch(t), extract.Events{Type: "e_x", TypeIDs: map[string]string{"CONTACT": "0-1"}}
	event := func(id, property string) hubspot.Event {
		return hubspot.Event{ID: id, ObjectType: "CONTACT", ObjectID: 7, OccurredAt: at(3), Values: []hubspot.Value{{Name: property, Text: id}}}
	}
	var rows, want []row
	for _, job := range [][]hubspot.Event{{event("0", "z"), event("1", "a-b")}, {}, {event("2", "a b"), event("3", "a-b")}} {
		feeds := after(resume(t, f).Last.Columns["s.EVENTS_X"]).Events(source)
		rows = land(t, f, feeds, job...)["EVENTS_X"]
	}
	for i, column := range []string{"PROPERTY_Z", "PROPERTY_A_B", "PROPERTY_A_B_2", "PROPERTY_A_B"} {
		id := fmt.Sprint(i)
		want = append(want, row{"ID": id, "EVENTTYPE": "e_x", "OBJECTTYPEID": "0-1", "OBJECTID": "7", "OCCURREDAT": "3", column: id})
	}
	require.Equal(t, want, rows)
}

func TestEventWithTooManyPropertiesIsRefused(t *testing.T) {
	var e hubspot.Event
	for i := range 50_000 {
		e.Values = append(e.Values, hubspot.Value{Name: fmt.Sprint("p", i)})
	}
	out := resume(t, scratch(t))
	feeds := after(nil).Events(extract.Events{Type: "e_x"})
	require.NoError(t, layout.Sink(out, feeds)(&e))
	require.NoError(t, out.Commit(spool.Checkpoint{}))
	require.Contains(t, out.Last.Failed[feeds[0].Table.String()], "EVENTS_X needs 50006 columns")
}
