package starter

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

const fivetranSchema = "hubspot_fivetran_crm"

var duckDBTypes = strings.NewReplacer("varchar(max)", "VARCHAR", "datetime2(6)", "TIMESTAMP", " bit", " BOOLEAN")

// asOtherTool runs statements that have Fabric's types, with FT for the fivetran layout's schema.
func (w *world) asOtherTool(statements ...string) {
	w.Helper()
	for _, statement := range statements {
		if w.destination == "local" {
			statement = duckDBTypes.Replace(statement)
		}
		w.plant("", "%.0s%s", strings.ReplaceAll(statement, "FT", fivetranSchema))
	}
}

// adopt returns what the command says of each table.
func (w *world) adopt(code int, args ...string) map[string]warehouse.Candidate {
	w.Helper()
	byName := map[string]warehouse.Candidate{}
	for _, t := range decoded[adoption](w, w.hubweave(code, append([]string{"adopt", "--json"}, args...)...)).Tables {
		byName[t.Name] = t
	}
	return byName
}

func verdicts(tables map[string]warehouse.Candidate) map[string]warehouse.Verdict {
	byName := map[string]warehouse.Verdict{}
	for name, t := range tables {
		byName[name] = t.Status
	}
	return byName
}

func fewDeals() hubspotsim.Options {
	return hubspotsim.Options{Types: []hubspotsim.TypeSpec{{Name: "deals", Records: 3}}}
}

func TestAdoptKeepsFivetransHistory(t *testing.T) {
	onBoth(t, fewDeals(), func(w *world) {
		w.configure("objects: deals", "layouts: fivetran", "mode: incremental")
		live := w.create("deals", map[string]string{"dealname": "live", "pipeline": "default", "dealstage": "won"})
		const deleted = 7
		w.asOtherTool("CREATE SCHEMA FT",
			"CREATE TABLE FT.deal (deal_id bigint NOT NULL, is_deleted bit, property_dealname varchar(max), property_retired varchar(20), _fivetran_synced datetime2(6))",
			fmt.Sprintf("INSERT INTO FT.deal VALUES (%d, 1, 'long gone', 'x', '2021-01-01'), (%d, 0, 'stale', 'y', '2021-01-01')", deleted, live),
			`CREATE TABLE FT.deal_stage (deal_id bigint, "value" varchar(max), _fivetran_start datetime2(6), _fivetran_end datetime2(6), _fivetran_active bit, _fivetran_synced datetime2(6))`,
			fmt.Sprintf("INSERT INTO FT.deal_stage VALUES (%d, 'lost', '2020-01-01', '9999-12-31', 1, '2021-01-01'), (%d, 'first', '2020-01-01', '9999-12-31', 1, '2021-01-01')", deleted, live),
			`CREATE TABLE FT.deal_property_history (deal_id bigint, "name" varchar(max), "timestamp" datetime2(6), "value" varchar(max), _fivetran_synced datetime2(6))`,
			fmt.Sprintf("INSERT INTO FT.deal_property_history VALUES (%d, 'amount', '2020-01-01', '1', '2021-01-01'), (%d, 'amount', '2020-01-01', '2', '2021-01-01')", deleted, live),
			"CREATE TABLE FT.email_campaign (id bigint)", "INSERT INTO FT.email_campaign VALUES (1)")
		if w.destination == "warehouse" {
			w.asOtherTool("CREATE ROLE analysts", "GRANT SELECT ON FT.deal TO analysts")
		}
		all := func(status warehouse.Verdict) map[string]warehouse.Verdict {
			return map[string]warehouse.Verdict{"deal": status, "deal_stage": status, "deal_property_history": status, "email_campaign": warehouse.LeftAlone}
		}

		seen := w.adopt(0)
		require.Equal(w, all(warehouse.Adoptable), verdicts(seen))
		require.Equal(w, []any{warehouse.Merged, int64(2), []string{"property_retired"}}, []any{seen["deal"].Fate, seen["deal"].Rows, seen["deal"].Foreign})
		require.Contains(w, seen["deal"].Added, "_fivetran_deleted")
		require.Equal(w, all(warehouse.Adopted), verdicts(w.adopt(0, "--yes")))
		require.Equal(w, all(warehouse.Owned), verdicts(w.adopt(0, "--yes")))
		require.Equal(w, []row{{"TABLEROWS": int64(2), "LOADPATH": "adopted", "MEMO": `{"format":1,"sources":[]}`}},
			w.raw("TABLEROWS, READSTARTEDAT, LOADPATH, MEMO", "SYNC_LOG", "TABLENAME = 'deal'"))

		for _, incremental := range []bool{false, true} {
			w.later(time.Minute)
			require.Equal(w, incremental, w.run(0).Incremental)
			w.requireRows("deal", []row{{"property_dealname": "long gone", "property_retired": "x", "is_deleted": true}, {"property_dealname": "live", "is_deleted": false}},
				w.raw("property_dealname, property_retired, is_deleted", "deal", fmt.Sprintf("deal_id IN (%d, %d)", deleted, live)))
			require.Len(w, w.raw("deal_id", "deal_property_history", `"timestamp" < '2020-01-02'`), 2)
			require.Len(w, w.raw("deal_id", "deal_property_history", fmt.Sprintf(`deal_id = %d AND "name" = 'dealname'`, live)), 1)
			stages := w.raw(`"value", _fivetran_start, _fivetran_end, _fivetran_active`, "deal_stage", fmt.Sprintf("deal_id IN (%d, %d) ORDER BY deal_id, _fivetran_start", deleted, live))
			require.Len(w, stages, 3)
			require.Equal(w, []any{"lost", true}, []any{stages[0]["value"], stages[0]["_fivetran_active"]})
			require.Equal(w, []any{"first", false, stages[2]["_fivetran_start"]}, []any{stages[1]["value"], stages[1]["_fivetran_active"], stages[1]["_fivetran_end"]})
			require.Equal(w, []any{"won", true}, []any{stages[2]["value"], stages[2]["_fivetran_active"]})
		}
		require.Len(w, w.raw("id", "email_campaign", "1 = 1"), 1)
		if w.destination == "warehouse" {
			granted, err := w.fabric.CanRead("analysts", fivetranSchema, "deal")
			require.NoError(w, err)
			require.True(w, granted)
		}
	})
}

func TestAdoptDataOut(t *testing.T) {
	onBoth(t, fewDeals(), func(w *world) {
		s := selection{objects: []string{"deals"}}
		w.configure(s.settings()...)
		create := "CREATE TABLE " + schema + `.OBJECT_PROPERTIES (OBJECTTYPEID varchar(max), OBJECTID bigint, "NAME" varchar(max), "VALUE" varchar(max), THEIRS int)`
		w.asOtherTool("CREATE SCHEMA "+schema, create, "INSERT INTO "+schema+".OBJECT_PROPERTIES VALUES ('0-3', 1, 'a', 'b', 1)")
		answer := func(code int, input string) string {
			p := &process{Cmd: exec.CommandContext(w.Context(), os.Args[0], "adopt", "crm")}
			p.Dir, p.Env, p.Stdin, p.Stdout, p.Stderr = w.dir, append(os.Environ(), asProgram+"=1"), strings.NewReader(input), &p.stdout, &p.stderr
			require.NoError(w, p.Start())
			return p.exits(w.T, code).stdout.String()
		}
		answer(2, "")
		answer(1, "no\n")
		require.Equal(w, []string{"OBJECT_PROPERTIES"}, w.tableNames())
		require.Contains(w, answer(0, "yes\n"), "loses: THEIRS")

		require.True(w, w.apply(0)["crm"].Started, "a once-only sync is still due")
		w.run(0)
		w.requireExact(w.truth(s))

		w.asOtherTool("DROP TABLE "+schema+".OBJECT_PROPERTIES", create) // the old tool was not stopped
		require.Contains(w, failures(w.run(3))["OBJECT_PROPERTIES"], "hubweave adopt crm")
		w.edit("  crm:", "  other:\n    schema: "+schema)
		refused := w.adopt(1, "--yes")
		require.Equal(w, warehouse.Adoptable, refused["OBJECT_PROPERTIES"].Status)
		require.Contains(w, refused["OBJECT_PROPERTIES_HISTORY"].Problems[0].Reason, `belongs to the sync "crm"`)
	})
}

func TestAdoptRefusesWhatARunCouldNotFill(t *testing.T) {
	onBoth(t, fewDeals(), func(w *world) {
		w.configure("objects: deals", "layouts: fivetran")
		synced := map[string]string{"local": "TIMESTAMPTZ", "warehouse": "datetime2(3)"}[w.destination]
		w.asOtherTool("CREATE SCHEMA FT",
			"CREATE TABLE FT.deal (deal_id int, property_amount float, Property_Dealname varchar(max), property_description varchar(256), "+
				"owner_id decimal(28,6), portal_id bigint NOT NULL, _fivetran_synced "+synced+")",
			"CREATE TABLE FT.deal_stage (deal_id bigint, theirs int NOT NULL)",
			"CREATE TABLE FT.MERGED_DEAL (merged_deal_id bigint)",
			"CREATE VIEW FT.deal_property_history AS SELECT deal_id FROM FT.deal_stage")
		seen := w.adopt(1, "--yes")
		requireProblems := func(table string, want ...string) {
			require.Len(w, seen[table].Problems, len(want), table)
			for i, problem := range seen[table].Problems {
				require.Contains(w, problem.Reason+"; "+problem.SQL, want[i])
			}
		}
		requireProblems("deal_stage", "lacks _fivetran_start", "theirs is NOT NULL")
		requireProblems("deal_property_history", "it is a view")
		if w.destination == "warehouse" {
			requireProblems("MERGED_DEAL", "sp_rename N'["+fivetranSchema+"].[MERGED_DEAL]', N'merged_deal'")
			requireProblems("deal", "ALTER COLUMN [deal_id] bigint", "[property_amount] decimal(38,10)", "N'property_dealname', 'COLUMN'",
				"[property_description] varchar(max)", "portal_id is NOT NULL", "[_fivetran_synced] datetime2(6)")
			return
		}
		requireProblems("deal", "deal_id is INTEGER", "property_amount is FLOAT", "RENAME COLUMN", "portal_id is NOT NULL", "epoch_us")
		w.asOtherTool("DROP VIEW FT.deal_property_history", "DROP TABLE FT.deal_stage")
		for _, problem := range seen["deal"].Problems {
			w.asOtherTool(problem.SQL)
		}
		require.Equal(w, map[string]warehouse.Verdict{"deal": warehouse.Adopted, "MERGED_DEAL": warehouse.Adopted}, verdicts(w.adopt(0, "--yes")))
		w.run(0)
		require.Len(w, w.raw("deal_id", "deal", "1 = 1"), 3)
	})
}

func TestAdoptChecksColumnsThatComeLater(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Options{Types: []hubspotsim.TypeSpec{{Name: "deals", Records: 1, Properties: 1100}}}, "local")
	require.NoError(t, w.hub.AddProperty("deals", hubspotsim.Property{Name: "late"}))
	w.configure("objects: deals", "layouts: fivetran")
	w.asOtherTool("CREATE SCHEMA FT", "CREATE TABLE FT.deal (deal_id bigint, property_late int)")
	require.Contains(t, w.hubweave(1, "adopt", "--yes").stdout.String(), `ALTER COLUMN "property_late" TYPE VARCHAR`)
}
