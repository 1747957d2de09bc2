package starter

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// trap signals a command when a simulator sees it reach some point.
type trap struct {
	once    sync.Once
	process chan *process
	signal  os.Signal
}

func newTrap(signal os.Signal) *trap { return &trap{process: make(chan *process, 1), signal: signal} }

// spring reports whether this call was the one that sent the signal.
func (tr *trap) spring() (first bool) {
	tr.once.Do(func() { first = (<-tr.process).Process.Signal(tr.signal) == nil })
	return first
}

// runInto starts a run that the trap is to end.
func (w *world) runInto(tr *trap, code int) *process {
	p := w.start("run")
	tr.process <- p
	return p.exits(w.T, code)
}

const killed = -1

func (w *world) trapHubSpot(signal os.Signal, reached func(hubspotsim.Request) bool) *trap {
	tr := newTrap(signal)
	w.hub.SetHook(func(r hubspotsim.Request) hubspotsim.Fault {
		if reached(r) {
			tr.spring()
		}
		return hubspotsim.NoFault
	})
	return tr
}

func TestKillAtEachStage(t *testing.T) {
	t.Parallel()
	// Each kill costs a heartbeat timeout, so the stages share one run and two worlds.
	for name, stages := range map[string][]string{
		"reading and loading": {"account", "associations", "COPY INTO"},
		"publishing":          {"sp_rename", "commit", "sweep"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, hubspotsim.Demo(), "warehouse")
			w.configure(everything.settings()...)
			w.run(0)
			w.change()
			for _, stage := range stages {
				tr := w.trapHubSpot(os.Kill, func(r hubspotsim.Request) bool { return string(r.Family) == stage })
				w.fabric.Set(func(s *fabricsim.Switches) { s.Hook = killAt(w, tr, stage) })
				w.runInto(tr, killed)
			}
			w.hub.ResetStats()
			w.run(0)
			if name == "publishing" {
				require.Zero(t, w.hub.Stats().Requests, "everything had been read")
			}
			w.requireExact(w.truth(everything))
		})
	}
}

// killAt springs the trap at a stage of the warehouse's work. The statement itself goes through.
func killAt(w *world, tr *trap, stage string) fabricsim.Hook {
	return func(_ context.Context, r fabricsim.Request) fabricsim.Action {
		// A run's report is saved just before it cleans up, and the first run has left one.
		sweeping := stage == "sweep" && len(w.files(".hubweave/spool/state/runs")) > 1
		reached := sweeping || string(r.Kind) == stage || strings.Contains(r.SQL, stage)
		return fabricsim.Action{LoseReply: reached && tr.spring()}
	}
}

// slowAccount takes several checkpoints to read, at 40 requests a second.
func slowAccount() hubspotsim.Options {
	return hubspotsim.Options{Seed: 3,
		Types:  []hubspotsim.TypeSpec{{Name: "contacts", Records: 30_000}, {Name: "deals", Records: 10}},
		Limits: hubspotsim.Limits{General: 40, Window: time.Second}}
}

var emails = selection{objects: []string{"contacts"}, properties: map[string][]string{"contacts": {"email"}}}

func TestResumingRepeatsLittle(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]struct {
		signal os.Signal
		code   int
	}{"kill": {os.Kill, killed}, "interrupt": {os.Interrupt, exitFailed}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, slowAccount(), "local")
			w.configure(emails.settings()...)
			var began time.Time
			var first sync.Once
			w.runInto(w.trapHubSpot(end.signal, func(r hubspotsim.Request) bool {
				first.Do(func() { began = time.Now() })
				return r.Number >= 500
			}), end.code)
			perSecond := 500 / time.Since(began).Seconds()

			w.run(0)
			const needed = 30_000 / 50
			stats := w.hub.Stats()
			repeated := stats.ByFamily[hubspotsim.FamilyList] + stats.ByFamily[hubspotsim.FamilyBatchRead] - stats.RateLimited - needed
			require.Less(t, float64(repeated), min(10*perSecond, needed/2))
			w.requireExact(w.truth(emails))
		})
	}
}

func TestChangedSelectionStartsANewRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, slowAccount(), "local")
	w.configure(emails.settings()...)
	w.runInto(w.trapHubSpot(os.Interrupt, func(r hubspotsim.Request) bool { return r.Number >= 60 }), exitFailed)

	deals := selection{objects: []string{"deals"}}
	w.configure(deals.settings()...)
	require.Contains(t, w.run(0).Notices, "the sync's selection has changed, so a new run starts")
	w.requireExact(w.truth(deals))
}

func TestLongInterruptionStartsANewRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Demo(), "local")
	w.configure(emails.settings()...)
	w.runInto(w.trapHubSpot(os.Kill, func(r hubspotsim.Request) bool { return r.Family == hubspotsim.FamilyList }), killed)

	for _, file := range w.files(".hubweave/spool/runs") {
		if strings.HasSuffix(file, "active.json") {
			long := time.Now().Add(-25 * time.Hour).Format(time.RFC3339)
			require.NoError(t, os.WriteFile(file, []byte(`{"format":1,"body":"`+long+`"}`), 0o600))
		}
	}
	require.Contains(t, w.run(0).Notices, "the run was interrupted over a day ago, so a new run starts")
	w.requireExact(w.truth(emails))
}

func TestTokenRotatedDuringARun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, hubspotsim.Demo(), "local")
	w.configure(emails.settings()...)
	var rotate sync.Once
	w.hub.SetHook(func(r hubspotsim.Request) hubspotsim.Fault {
		if r.Family == hubspotsim.FamilyList {
			rotate.Do(func() {
				w.setToken("pat-rotated")
				w.hub.SetToken("pat-rotated")
			})
		}
		return hubspotsim.NoFault
	})
	w.run(0)
	require.NotZero(t, w.hub.Stats().ByStatus[401])
	w.requireExact(w.truth(emails))
}
