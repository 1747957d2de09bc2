package mart

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/layout"
	"github.com/hubweave/hubweave/pkg/layout/fivetran"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/duckdb"
)

func collect[T any](raw map[string]table.Table, feeds []layout.Feed[T]) {
	for _, f := range feeds {
		raw[f.Table.Name] = *f.Table
	}
}

// rawTables lays out every input. Each type has the given properties.
func rawTables(properties ...string) map[string]table.Table {
	l, raw := fivetran.Layout{Schema: "main", Earlier: func(table.ID) []table.Column { return nil }}, map[string]table.Table{}
	for _, id := range strings.Fields("0-1 0-2 0-3 0-27 0-46 0-47 0-48 0-49") {
		t := hubspot.ObjectType{ID: id}
		collect(raw, l.Objects(extract.Objects{Type: t, History: true, Properties: properties}))
		collect(raw, l.Links(extract.Pair{From: hubspot.ObjectType{ID: "0-48"}, To: t}))
	}
	for _, listing := range []hubspot.Listing{hubspot.Owners, hubspot.Teams, hubspot.Users, hubspot.Roles, hubspot.Pipelines} {
		collect(raw, l.Items(extract.Lookup{Listing: listing, Type: hubspot.ObjectType{Singular: "deal"}}))
	}
	return raw
}

func named(t *testing.T, name string) Model {
	for _, m := range Models() {
		if m.Name == name {
			return m
		}
	}
	require.FailNow(t, "there is no model "+name)
	return Model{}
}

func TestColumnsAreThePackages(t *testing.T) {
	const (
		owner = "owner_active_user_id owner_email_address owner_full_name owner_primary_team_id owner_primary_team_name " +
			"owner_all_team_ids owner_all_team_names owner_role_id owner_role_name"
		deal = "source_relation deal_name closed_date created_date is_deal_deleted _fivetran_synced deal_id deal_pipeline_id deal_pipeline_stage_id " +
			"owner_id portal_id description amount merged_deal_ids is_deal_pipeline_deleted pipeline_label is_pipeline_active " +
			"is_deal_pipeline_stage_deleted deal_pipeline_created_at deal_pipeline_updated_at pipeline_stage_label " + owner
		counts = " count_engagement_notes count_engagement_tasks count_engagement_calls count_engagement_meetings count_engagement_emails " +
			"count_engagement_incoming_emails count_engagement_forwarded_emails"
		revision = " field_name change_source change_source_id valid_from new_value valid_to id"
		activity = " created_timestamp occurred_timestamp owner_id team_id source_relation contact_ids deal_ids company_ids is_active"
	)
	want := map[string]string{
		"int_hubspot__owners_enhanced": "source_relation owner_id " + owner,
		"int_hubspot__deals_enhanced":  deal,
		"hubspot__deals":               deal + counts,
		"hubspot__deal_stages": "source_relation deal_stage_id deal_id deal_name merged_deal_ids date_stage_entered date_stage_exited is_stage_active " +
			"pipeline_stage_id pipeline_stage_label pipeline_id pipeline_label source source_id is_pipeline_stage_active is_pipeline_active " +
			"is_pipeline_stage_closed pipeline_stage_display_order pipeline_display_order pipeline_stage_probability is_deal_pipeline_deleted " +
			"is_deal_pipeline_stage_deleted is_deal_deleted deal_pipeline_stage_created_at deal_pipeline_stage_updated_at",
		"hubspot__deal_history": "source_relation deal_id" + revision,
		"hubspot__companies": "source_relation company_id is_company_deleted _fivetran_synced company_name description created_date industry " +
			"street_address street_address_2 city state country company_annual_revenue" + counts,
		"hubspot__company_history":     "source_relation company_id" + revision,
		"hubspot__engagements":         "contact_ids deal_ids company_ids source_relation _fivetran_synced engagement_id portal_id engagement_type",
		"hubspot__engagement_calls":    "_fivetran_synced engagement_id engagement_type" + activity,
		"hubspot__engagement_emails":   "_fivetran_synced engagement_type engagement_id" + activity,
		"hubspot__engagement_meetings": "_fivetran_synced engagement_type engagement_id" + activity,
		"hubspot__engagement_notes":    "_fivetran_synced note engagement_type engagement_id" + activity,
		"hubspot__engagement_tasks":    "_fivetran_synced engagement_id engagement_type" + activity,
	}
	got, raw := map[string]string{}, rawTables()
	for _, m := range Models() {
		definition := m.Table("mart", raw)
		got[m.Name] = strings.Join(definition.ColumnNames(), " ")
		require.Subset(t, definition.ColumnNames(), definition.Key)
		for _, c := range definition.Columns {
			require.True(t, c.Type != "" && c.Source != "", "%s.%s", m.Name, c.Name)
		}
		for _, input := range m.Inputs {
			require.Contains(t, raw, input)
			require.NotEmpty(t, Selection(input), input)
		}
	}
	require.Equal(t, want, got)
}

func TestNamesOfProperties(t *testing.T) {
	raw := rawTables("hs_call_title", "mood", "hs_1st_touch", "hs_owner_id", "hs_type", "rank", "hs_property_rank")
	var got []string
	for _, c := range named(t, "hubspot__engagement_calls").Table("mart", raw).Columns[7:13] {
		got = append(got, c.Name+" "+strings.TrimPrefix(strings.Trim(c.Source, "`"), "engagement_call.property_"))
	}
	require.Equal(t, []string{"call_title hs_call_title", "property_mood mood", "_1st_touch hs_1st_touch", "property_hs_owner_id hs_owner_id",
		"type hs_type", "property_rank hs_property_rank"}, got)
}

func TestFullRawTable(t *testing.T) {
	var properties []string
	for i := range table.MaxColumns - len(rawTables()["engagement_note"].Columns) {
		properties = append(properties, fmt.Sprint("p_", i))
	}
	raw, notes := rawTables(properties...), named(t, "hubspot__engagement_notes")
	require.Len(t, raw["engagement_note"].Columns, table.MaxColumns)
	columns := notes.Table("mart", raw).ColumnNames()
	require.Len(t, columns, table.MaxColumns)
	require.Equal(t, "is_active", columns[len(columns)-1])
	require.Equal(t, []string{"property_p_1011", "property_p_1012", "property_p_1013"}, notes.LeftOut(raw))
}

// Tables taken over from Fivetran have rows that hubweave would not write.
func TestAdoptedRows(t *testing.T) {
	engine, err := duckdb.New(duckdb.Options{Path: filepath.Join(t.TempDir(), "test.duckdb")})
	require.NoError(t, err)
	db, release, err := engine.Open(t.Context(), warehouse.Write)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, release()) })
	raw := rawTables()
	for _, each := range raw {
		var definitions []string
		for _, c := range each.Columns {
			definitions = append(definitions, engine.Quote(c.Name)+" "+engine.ColumnType(c))
		}
		_, err = db.ExecContext(t.Context(), engine.CreateTable(each.ID, strings.Join(definitions, ", ")))
		require.NoError(t, err)
	}
	_, err = db.ExecContext(t.Context(), `
		INSERT INTO deal (deal_id, is_deleted, _fivetran_deleted) VALUES (1, NULL, true), (2, NULL, NULL), (3, false, true), (4, false, false);
		INSERT INTO merged_deal (merged_deal_id, deal_id) VALUES (4, 3);
		INSERT INTO deal_pipeline_stage (stage_id, closed_won) VALUES ('won', true);
		INSERT INTO deal_stage (deal_id, value) VALUES (2, 'won'), (4, 'lost');
		INSERT INTO engagement_call (engagement_id) VALUES (7);
		INSERT INTO engagement (id, type) VALUES (7, 'CALL');
		INSERT INTO engagement_deal (engagement_id, deal_id) VALUES (7, 1), (8, 1);
		INSERT INTO deal_property_history (deal_id, name) VALUES (1, 'amount')`)
	require.NoError(t, err)

	for _, c := range []struct{ model, columns, want string }{
		{"hubspot__deals", "deal_id, is_deal_deleted, count_engagement_calls", "(1, true, 1) (2, NULL, 0) (3, false, 0)"},
		{"hubspot__deal_stages", "deal_stage_id, deal_id, is_pipeline_stage_closed, is_deal_pipeline_stage_deleted, is_deal_deleted",
			"(2-1, 2, true, false, false) (4-1, NULL, NULL, false, false)"},
		{"hubspot__engagement_calls", "engagement_id, is_active", "(7, NULL)"},
		{"hubspot__deal_history", "deal_id, id = md5('amount-1-_dbt_utils_surrogate_key_null_-')", "(1, true)"},
	} {
		var got string
		query := fmt.Sprintf("WITH %s SELECT string_agg(r, ' ' ORDER BY r) FROM (SELECT CAST(row(%s) AS VARCHAR) AS r FROM model)", named(t, c.model).SQL(engine, raw), c.columns)
		require.NoError(t, db.QueryRowContext(t.Context(), query).Scan(&got))
		require.Equal(t, c.want, got, c.model)
	}
}
