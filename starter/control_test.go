package starter

import (
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
	"github.com/hubweave/hubweave/pkg/sim/programs"
	"github.com/hubweave/hubweave/worker"
	"github.com/hubweave/hubweave/workflows"
)

// controlID is spelt out because users type it.
const controlID = "hubweave-sync-crm"

// apply returns what `apply` did to each sync.
func (w *world) apply(code int, args ...string) map[string]activities.Change {
	w.Helper()
	bySync := map[string]activities.Change{}
	for _, change := range decoded[map[string][]activities.Change](w, w.hubweave(code, append(args, "apply", "--json")...))["changes"] {
		bySync[change.Sync] = change
	}
	return bySync
}

func (w *world) dial(s service) client.Client {
	c, err := worker.Dial(w.Context(), client.Options{HostPort: s.address}, slog.New(slog.DiscardHandler))
	require.NoError(w, err)
	w.Cleanup(c.Close)
	return c
}

// holdReads keeps runs open until release is called.
func (w *world) holdReads() (release func()) {
	held := make(chan struct{})
	release = sync.OnceFunc(func() { close(held) })
	w.Cleanup(release)
	w.hub.SetHook(func(r hubspotsim.Request) hubspotsim.Fault {
		if readsRecords(r) {
			<-held
		}
		return hubspotsim.NoFault
	})
	return release
}

// eachSignal takes a served sync through every signal.
func eachSignal(t *testing.T, sender func(*world, service) func(signal string)) {
	w := newWorld(t, contactsAccount(50), "local")
	w.contactSyncs("crm: frequency: daily, start: 2099-01-01")
	s := w.serve()
	send := sender(w, s)

	send("pause")
	require.Zero(t, w.reaches("crm", report.Paused).NextRun)
	release := w.holdReads()
	send("run-now")
	open := w.reaches("crm", report.Running).OpenRun
	send("run-now")
	w.hubweave(0, "run-now", "crm") // which returns once the one before it has been obeyed too
	release()
	require.Equal(t, open, w.finishes("crm", 1, report.Succeeded).RunID)
	require.Equal(t, report.Paused, w.status(0, "crm").Status)

	send("resume")
	require.Equal(t, 2099, w.reaches("crm", report.Succeeded).NextRun.UTC().Year())
	send("archive")
	w.reaches("crm", report.Archived)
	schedule := w.dial(s).ScheduleClient().GetHandle(t.Context(), controlID)
	eventually(t, "the schedule to go", func() bool {
		_, err := schedule.Describe(t.Context())
		return activities.NotFound(err)
	})
	require.Len(t, w.finished("crm"), 1)
}

func TestControlByCommand(t *testing.T) {
	t.Parallel()
	eachSignal(t, func(w *world, _ service) func(string) {
		return func(signal string) { w.hubweave(0, signal, "crm") }
	})
}

func TestControlByClient(t *testing.T) {
	t.Parallel()
	eachSignal(t, func(w *world, s service) func(string) {
		c := w.dial(s)
		return func(signal string) { require.NoError(t, c.SignalWorkflow(t.Context(), controlID, "", signal, nil)) }
	})
}

func TestControlByTemporalCLI(t *testing.T) {
	t.Parallel()
	program := programs.Find(t, "temporal")
	eachSignal(t, func(_ *world, s service) func(string) {
		return func(signal string) {
			out, err := exec.CommandContext(t.Context(), program, "workflow", "signal", "--disable-config-file",
				"--address", s.address, "--workflow-id", controlID, "--name", signal).CombinedOutput()
			require.NoError(t, err, "%s", out)
		}
	})
}

func TestControlWithoutServeAndRebuilding(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(50), "local")
	const later = ", start: 2099-01-01"
	w.contactSyncs("crm: frequency: daily"+later, "old: frequency: daily"+later)
	require.Equal(t, activities.Created, w.apply(0)["crm"].Action)
	w.hubweave(0, "pause", "crm")
	w.hubweave(0, "archive", "old")
	require.Contains(t, w.hubweave(exitUsage, "resume", "old").stderr.String(), "--restore old")

	w.contactSyncs("crm: frequency: weekly"+later, "old: frequency: daily"+later)
	change := w.apply(0)["crm"]
	require.Equal(t, activities.Updated, change.Action)
	require.Contains(t, change.Was, "daily")
	require.True(t, change.Paused)

	w.forgetTemporal()
	s := w.serve()
	changes := w.apply(0)
	require.Equal(t, activities.Unchanged, changes["crm"].Action)
	require.Equal(t, activities.Skipped, changes["old"].Action)
	schedules := w.dial(s).ScheduleClient()
	rebuilt, err := schedules.GetHandle(t.Context(), controlID).Describe(t.Context())
	require.NoError(t, err)
	require.True(t, rebuilt.Schedule.State.Paused)
	_, err = schedules.GetHandle(t.Context(), "hubweave-sync-old").Describe(t.Context())
	require.True(t, activities.NotFound(err), err)
	w.stop(s)

	require.Equal(t, report.Scheduled, decoded[report.Sync](w, w.hubweave(0, "resume", "crm", "--json")).Status)
	require.Contains(t, w.hubweave(0, "run-now", "crm").stderr.String(), "It starts with")
	require.Empty(t, w.finished("crm"))
	w.serve()
	w.finishes("crm", 1, report.Succeeded)
}

func TestControlArchiveCancelsAndRestoreRevives(t *testing.T) {
	t.Parallel()
	w := newWorld(t, contactsAccount(300), "warehouse")
	deals := selection{objects: []string{"contacts", "deals"}, properties: emails.properties}
	w.configure(deals.settings("frequency: daily")...)
	s := w.serve()
	w.finishes("crm", 1, report.Succeeded)
	before := w.truth(deals)

	// Deals reach staging, while contacts keep the shared tables from being published.
	_, err := w.hub.Create("deals", map[string]string{"dealname": "new"})
	require.NoError(t, err)
	w.hub.SetHook(func(r hubspotsim.Request) hubspotsim.Fault {
		if readsRecords(r) && r.Type == "contacts" {
			return hubspotsim.Fault503
		}
		return hubspotsim.NoFault
	})
	w.hubweave(0, "run-now", "crm")
	eventually(t, "a staging table", func() bool { return len(w.tableNames()) > len(before)+1 })
	w.hubweave(0, "archive", "crm")
	require.Contains(t, w.finishes("crm", 2, report.Failed).Failure(), "cancelled")
	w.requireExact(before)
	w.hub.SetHook(nil)

	w.stop(s)
	w.serve()
	require.Equal(t, report.Archived, w.status(0, "crm").Status)
	require.Contains(t, w.hubweave(exitUsage, "run").stderr.String(), "--restore crm")
	require.Equal(t, activities.Restored, w.apply(0, "--restore", "crm")["crm"].Action)
	w.run(0)
	w.finishes("crm", 3, report.Succeeded)
	require.NotZero(t, w.status(0, "crm").NextRun)
	w.requireExact(w.truth(deals))
}

// applyAtOnce applies syncs side by side, each through its own control workflow.
func (w *world) applyAtOnce(syncs []string) []activities.Change {
	settings, err := config.Load(filepath.Join(w.dir, config.FileName))
	require.NoError(w, err)
	connections := connectTo(settings)
	defer func() { require.NoError(w, connections.Close()) }()
	changes := make([]activities.Change, len(syncs))
	require.NoError(w, withTemporal(w.Context(), connections, briefly, func(t *temporal) error {
		for _, name := range syncs {
			options := client.StartWorkflowOptions{ID: t.Names.Control(name), TaskQueue: t.Names.ControlQueue()}
			_, err := t.Temporal.ExecuteWorkflow(w.Context(), options, workflows.Control, activities.SyncInput{Name: t.Names, Sync: name})
			require.NoError(w, err)
		}
		var applying sync.WaitGroup
		defer applying.Wait()
		for i, name := range syncs {
			applying.Go(func() {
				update, err := t.Temporal.UpdateWorkflow(w.Context(), client.UpdateWorkflowOptions{WorkflowID: t.Names.Control(name),
					UpdateName: workflows.ApplyUpdate, Args: []any{activities.ApplyInput{}}, WaitForStage: client.WorkflowUpdateStageCompleted})
				if err == nil {
					err = update.Get(w.Context(), &changes[i])
				}
				if err != nil {
					w.Error(err)
				}
			})
		}
		return t.poll(t.Names.ControlQueue())
	}))
	return changes
}

func TestControlTwentyClaimsHaveOneWinner(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Options{Types: []hubspotsim.TypeSpec{{Name: "contacts", Records: 5}}}, "warehouse")
	const daily = ": frequency: daily, start: 2020-01-01, stale_after: 1s"
	var names, syncs, winners []string
	for i := range 20 {
		names = append(names, fmt.Sprint("team", i))
		syncs = append(syncs, names[i]+daily)
	}
	w.contactSyncs(syncs...)
	changes := w.applyAtOnce(names)
	for _, change := range changes {
		if change.Action != activities.Refused {
			winners = append(winners, change.Sync)
		}
	}
	require.Len(t, winners, 1, "%+v", changes)
	winner := winners[0]
	for _, change := range changes {
		if change.Sync != winner {
			require.Contains(t, change.Error, fmt.Sprintf("contacts is already exported by the sync %q", winner))
		}
	}

	losers := slices.DeleteFunc(names, func(name string) bool { return name == winner })
	second, third := losers[0], losers[1]
	w.contactSyncs(second+daily, third+daily, winner+daily, "single: frequency: once")
	w.serve()
	w.finishes("single", 1, report.Succeeded)
	require.Contains(t, w.hubweave(exitUsage, "run", second).stderr.String(), winner)
	require.True(t, w.status(exitFailed, third).Overdue, "a refused sync does not look healthy")

	w.hubweave(0, "archive", winner)
	after := w.apply(exitUsage)
	require.Equal(t, activities.Created, after[second].Action)
	require.Contains(t, after[third].Error, second)

	w.contactSyncs(third+daily, winner+daily)
	after = w.apply(0)
	require.Contains(t, after[third].Schedule, "daily")
	w.hubweave(0, "run", third)
}
