package starter

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/sim/programs"
)

func (w *world) joinNewCluster() {
	w.environment = []string{"TEMPORAL_ADDRESS=" + programs.Temporal(w).Address}
	eventually(w.T, "Temporal to have its namespace", func() bool { return w.start("status").Wait() == nil })
}

func TestCommandsOnACluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(50), "local")
	w.contactSyncs("crm: frequency: daily, start: 2099-01-01T00:00")
	w.joinNewCluster()
	w.hubweave(0, "apply")
	require.Equal(t, report.Succeeded, w.run(0).Status)
	require.Len(t, w.table("OBJECT_WITH_OBJECT_PROPERTIES"), 50)
	w.hubweave(0, "pause", "crm")
	require.NoDirExists(t, filepath.Join(w.dir, ".hubweave/temporal"))

	account := contactsAccount(50)
	account.PortalID = 77
	other := newWorld(t, account, "local")
	other.contactSyncs("crm: frequency: daily")
	other.environment = w.environment
	for _, command := range [][]string{{"run"}, {"apply"}, {"resume", "crm"}} {
		require.Contains(t, other.hubweave(exitUsage, command...).stderr.String(), "bound to the HubSpot account 4242424")
	}
	_, err := os.Stat(filepath.Join(other.dir, "hubweave.duckdb"))
	require.ErrorIs(t, err, os.ErrNotExist)

	// Temporal's database is lost.
	w.joinNewCluster()
	s := w.serve()
	require.Equal(t, report.Paused, w.status(0, "crm").Status)
	w.hubweave(0, "resume", "crm")
	require.Equal(t, 2099, w.status(0, "crm").NextRun.UTC().Year())
	require.Equal(t, report.Succeeded, w.run(0).Status)
	w.stop(s)
}
