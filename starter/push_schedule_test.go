package starter

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func TestAScheduledPushSendsOnlyChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(3), "warehouse")
	ids := slices.Collect(w.hub.IDs("contacts"))
	w.admin("CREATE TABLE dbo.cities (id bigint, city varchar(20))")
	w.admin(fmt.Sprintf("INSERT INTO dbo.cities VALUES (%d, 'Oslo'), (%d, 'Lima')", ids[0], ids[1]))
	source := "from: {destination: warehouse, query: SELECT * FROM dbo.cities}, object: contacts"
	w.configureAll("pushes:\n  cities: {" + source + ", operation: update, frequency: daily}\n  purge: {" + source + ", operation: delete}\n")
	cities := func() (all []string) {
		for _, id := range ids[:2] {
			record, _ := w.hub.Record("contacts", id)
			all = append(all, record.Values["city"])
		}
		return all
	}
	w.serve()
	require.Equal(t, &report.Push{Rows: 2, Written: 2}, w.finishes("cities", 1, report.Succeeded).Push)
	require.Equal(t, []string{"Oslo", "Lima"}, cities())
	require.NotZero(t, w.status(0, "cities").NextRun)

	require.NoError(t, w.hub.Edit("contacts", ids[0], map[string]string{"city": "Bergen"}))
	w.admin("UPDATE dbo.cities SET city = 'Cusco' WHERE city = 'Lima'")
	w.hubweave(0, "run-now", "cities")
	require.Equal(t, &report.Push{Rows: 2, Written: 1, Unchanged: 1}, w.finishes("cities", 2, report.Succeeded).Push)
	require.Equal(t, []string{"Bergen", "Cusco"}, cities())
	require.Contains(t, w.hubweave(0, "push", "cities", "--full").stdout.String(), "2 rows: 2 written")
	require.Equal(t, []string{"Oslo", "Cusco"}, cities())
	w.hubweave(0, "pause", "cities")
	require.Equal(t, report.Paused, w.status(0, "cities").Status)

	// Neither serve nor a signal can stand in for a confirmation.
	require.Empty(t, w.finished("purge"))
	w.hubweave(0, "run-now", "purge")
	require.Contains(t, w.finishes("purge", 1, report.Failed).Error, "nobody has confirmed")
	require.Zero(t, w.hub.Stats().ByFamily[hubspotsim.FamilyArchive])
}

func TestAPushDoesNotGuess(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(2), "warehouse")
	id := w.firstID("contacts")
	push := func(code int, query string) string {
		w.configureAll(fmt.Sprintf("pushes: {p: {from: {destination: warehouse, query: %q}, object: contacts, operation: delete}}", query))
		p := w.hubweave(code, "push", "--yes")
		return p.stdout.String() + p.stderr.String()
	}
	require.Contains(t, push(exitUsage, fmt.Sprint("SELECT 1 AS id, ", id, " AS [Record ID]")), "several columns could hold the record id")
	require.Contains(t, push(exitUsage, "SELECT id FROM dbo.nowhere"), "nowhere")
	require.NotContains(t, push(exitUsage, "SELECT CAST('ada@example.com' AS int) AS id"), "ada@")
	w.failAlways(hubspotsim.Fault400, func(r hubspotsim.Request) bool { return r.Family == hubspotsim.FamilyBatchRead })
	require.Contains(t, push(exitFailed, fmt.Sprint("SELECT ", id, " AS id")), "0 written, 1 rejected")
	require.Len(t, slices.Collect(w.hub.IDs("contacts")), 2)
}
