package starter

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/diff"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// diff runs the command, and returns its report and a line for each difference but load metadata.
func (w *world) diff(code int, args ...string) (result diff.Report, lines []string) {
	w.Helper()
	require.NoError(w, json.Unmarshal([]byte(w.hubweave(code, append([]string{"diff", "--json"}, args...)...).stdout.String()), &result))
	for _, t := range result.Tables {
		for _, d := range t.Differences {
			if d.Kind != diff.LoadMetadata {
				lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s: %s %s %s %d", t.Name, d.Kind, d.Side, d.Column, d.Rows)), " "))
			}
		}
	}
	return result, lines
}

func TestDiffAcrossDestinations(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Demo().Scaled(0.1), "local")
	const selected = "layouts: [data_out, typed, fivetran], objects: [deals, contacts], associations: ['deals:contacts'], events: [e_visited_page], lookups: all"
	w.configureAll(fmt.Sprintf("syncs:\n  crm: {destination: local, %s}\n  far: {destination: warehouse, %[1]s}\n", selected))
	w.hubweave(0, "run", "crm")
	w.hubweave(0, "run", "far")
	const near, far = "local." + schema, "warehouse.hubspot_data_out_far"

	for _, sides := range [][]string{{near, far}, {"LOCAL.hubspot_fivetran_crm", "warehouse.HUBSPOT_FIVETRAN_FAR"}} {
		result, lines := w.diff(0, sides...)
		require.Empty(t, lines)
		require.Greater(t, len(result.Tables), 10)
		for _, table := range result.Tables {
			require.NotEmpty(t, table.Key, table.Name)
			require.Zero(t, table.RepeatedKeys, table.Name)
		}
	}
	require.Contains(t, w.hubweave(0, "diff", near, near).stdout.String(), "No difference found.")

	deal := w.firstID("deals")
	for _, plant := range []string{
		"DROP TABLE %[1]s.FORMS",
		"ALTER TABLE %[1]s.OWNERS ADD REGION varchar(10) NULL",
		"DELETE FROM %[1]s.OBJECT_WITH_OBJECT_PROPERTIES WHERE OBJECTID = %[2]d AND OBJECTTYPEID = '0-3'",
		"UPDATE %[1]s.OBJECTS_DEALS SET PROPERTY_DEALNAME = 'Planted' WHERE OBJECTID = %[2]d",
		"INSERT INTO %[1]s.OBJECT_PROPERTIES SELECT * FROM %[1]s.OBJECT_PROPERTIES WHERE OBJECTID = %[2]d AND NAME = 'dealname'",
		"UPDATE %[1]s.OBJECT_PROPERTIES_HISTORY SET UPDATEDAT = DATEADD(hour, -5, UPDATEDAT)",
		"INSERT INTO %[1]s.EVENTS_VISITED_PAGE (ID, OCCURREDAT) VALUES ('new', SYSUTCDATETIME())",
		"CREATE TABLE %[1]s.RENAMED AS SELECT ROLEID, NAME AS TITLE, REQUIRESBILLINGWRITE, INGESTEDAT FROM %[1]s.ROLES",
		"DROP TABLE %[1]s.ROLES",
		"EXEC sp_rename '%[1]s.RENAMED', 'ROLES'",
	} {
		w.admin(fmt.Sprintf(plant, "hubspot_data_out_far", deal))
	}
	_, lines := w.diff(exitFailed, near, far)
	require.ElementsMatch(t, []string{
		"FORMS: missing table left 0",
		"OWNERS: missing column right REGION 0",
		"OBJECT_WITH_OBJECT_PROPERTIES: row on one side left 1",
		"OBJECTS_DEALS: different value PROPERTY_DEALNAME 1",
		"OBJECT_PROPERTIES: duplicate key right 1",
		"OBJECT_PROPERTIES_HISTORY: time zone UPDATEDAT 0",
		"EVENTS_VISITED_PAGE: newer row right 1",
		"ROLES: renamed column NAME 0",
	}, lines)
}

func TestDiffWithAFolder(t *testing.T) {
	t.Parallel()
	w := &world{T: t, dir: t.TempDir()}
	w.write("hubweave.yaml", "destinations:\n  local: {duckdb: {path: a.duckdb}}\n  unmade: {duckdb: {path: b.duckdb}}\n")
	for _, folder := range []string{"old.export", "empty", "lake/t/_delta_log"} {
		require.NoError(t, os.MkdirAll(filepath.Join(w.dir, folder), 0o750))
	}
	db, err := sql.Open("duckdb", filepath.Join(w.dir, "a.duckdb"))
	require.NoError(t, err)
	_, err = db.Exec(fmt.Sprintf(`CREATE SCHEMA shop; CREATE TABLE shop.orders AS FROM (VALUES (1, 1, 'red'), (1, 2, 'blue')) t(id, line, colour);
		COPY (SELECT * REPLACE (replace(colour, 'blue', 'green') AS colour) FROM shop.orders) TO '%s/old.export/ORDERS.parquet'`, w.dir))
	require.NoError(t, err)
	require.NoError(t, db.Close())
	run := func(code int, args ...string) *process {
		return w.start(append([]string{"diff"}, args...)...).exits(t, code)
	}

	require.Contains(t, run(exitFailed, "local.shop", "old.export").stdout.String(), "orders: row on one side × 1 (only on the right)\n      id=1, line=2, colour=green\n")
	require.Contains(t, run(exitFailed, "local.shop", "--key", "Orders=id,LINE", "old.export").stdout.String(),
		"orders.colour: different value × 1\n      id=1, line=2: \"blue\" | \"green\"\n")
	require.NotContains(t, run(exitFailed, "local.shop", "old.export", "--examples=0").stdout.String(), "green")

	for message, args := range map[string][]string{
		"give two sides":           {"local.shop"},
		"neither a folder nor":     {"local.shop", "./gone"},
		`no destination named "x"`: {"local.shop", "x.shop"},
		"nearest name is shop":     {"local.shop", "local.shpo"},
		"run a sync first":         {"local.shop", "unmade.shop"},
		"no .parquet files":        {"local.shop", "empty"},
		"is a Delta table":         {"local.shop", "lake"},
		"the form is TABLE=a,b":    {"local.shop", "old.export", "--key", "orders"},
		"nearest name is line":     {"local.shop", "old.export", "--key", "orders=lien"},
		"at least 128":             {"local.shop", "old.export", "--memory", "1"},
	} {
		require.Contains(t, run(exitUsage, args...).stderr.String(), message)
	}
}
