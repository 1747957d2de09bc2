package starter

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

func TestInTheWrongFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, command := range [][]string{{"status"}, {"pause", "crm"}} {
		require.Contains(t, startIn(t, dir, command...).exits(t, exitUsage).stderr.String(), "there is no hubweave.yaml here")
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestMistakesAreNamedAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(10), "warehouse")
	const syncs = "syncs: {crm: {destination: warehouse, objects: contacts}}\n"
	w.configureAll(syncs + "spool: {path: .env}")
	for _, command := range []string{"check", "run", "serve"} {
		p := w.hubweave(exitUsage, command)
		require.Contains(t, fmt.Sprint(&p.stdout, &p.stderr), "spool.path")
	}
	w.configureAll(syncs + "pushes: {leads: {from: {file: a.csv}, object: contacts, fields: {First name: firstname}}}")
	require.Contains(t, w.hubweave(exitUsage, "push").stderr.String(), "`property: COLUMN`")
	w.configureAll(syncs + "pushes: {leads: {from: {file: a.csv}, object: contacts}}")
	require.Contains(t, w.hubweave(exitUsage, "run", "leads").stderr.String(), "`hubweave push leads`")
}

func TestABadEditAnArchiveAndADeadServe(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(100), "local")
	const good = "crm: frequency: daily, start: 2099-01-01T00:00"
	w.contactSyncs(good)
	s := w.serve()
	reading := make(chan struct{}, 100)
	w.hub.SetHook(func(r hubspotsim.Request) hubspotsim.Fault {
		if r.Family != hubspotsim.FamilyList {
			return hubspotsim.NoFault
		}
		select {
		case reading <- struct{}{}:
		default:
		}
		return hubspotsim.Fault503
	})
	w.contactSyncs("crm: frequncy: daily")
	w.hubweave(0, "run-now", "crm")
	<-reading
	w.hubweave(0, "archive", "crm")
	require.Contains(t, w.hubweave(0, "history", "crm").stdout.String(), "the run was cancelled")
	w.contactSyncs(good)
	w.hubweave(0, "apply", "--restore", "crm")
	require.Equal(t, report.Scheduled, w.status(0, "crm").Status)

	p := w.start("run")
	w.reaches("crm", report.Running)
	require.NoError(t, s.Process.Kill())
	require.Contains(t, p.exits(t, exitFailed).stderr.String(), "`hubweave serve` has stopped")
}

func TestVerifyCountsTheFivetranLayout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(10), "warehouse")
	w.configure("objects: contacts", "layouts: fivetran")
	w.run(0)
	require.Contains(t, w.hubweave(exitPartial, "verify").stdout.String(), "only those of the data_out layout")
	w.query(fmt.Sprint("DELETE FROM hubspot_fivetran_crm.contact WHERE id = ", w.firstID("contacts")))
	require.Contains(t, w.hubweave(exitFailed, "verify").stdout.String(), "it has 9 rows, and the run left 10")
}
