package workflows

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/pkg/table"
)

// standIns are the activities of a sync in which contacts and deals feed OBJECTS,
// and visits feed EVENTS. Each call of Extract that succeeds reads ten rows.
type standIns struct {
	// extract and publish give the outcome of the nth call for a source or table.
	extract func(source string, n int) (done bool, err error)
	publish func(name string, n int) error
	// lost keeps loaders from ever finding the end of a source.
	lost bool

	mu    sync.Mutex
	calls map[string]int
	read  map[string]spool.Progress
}

var feeds = map[string][]string{"OBJECTS": {"contacts", "deals"}, "EVENTS": {"visits"}}

func (s *standIns) Plan(context.Context, activities.Run) (o activities.Outline, _ error) {
	for _, name := range []string{"EVENTS", "OBJECTS"} {
		o.Tables = append(o.Tables, activities.TableOutline{ID: table.ID{Schema: "crm", Name: name}, Sources: feeds[name]})
		for _, key := range feeds[name] {
			o.Sources = append(o.Sources, activities.SourceOutline{Key: key, Label: key})
		}
	}
	return o, nil
}

func (s *standIns) Extract(_ context.Context, in activities.ExtractInput) (_ spool.Progress, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[in.Source]++
	done := true
	if s.extract != nil {
		if done, err = s.extract(in.Source, s.calls[in.Source]); err != nil {
			return spool.Progress{}, err
		}
	}
	s.read[in.Source] = spool.Progress{Records: s.read[in.Source].Records + 10, Done: done}
	return s.read[in.Source], nil
}

func (s *standIns) Load(_ context.Context, in activities.TableInput) (*activities.Loading, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if in.Loading == nil {
		s.calls["stage "+in.Table.Name]++
	}
	l := &activities.Loading{Complete: !s.lost}
	for _, key := range feeds[in.Table.Name] {
		l.Staging.Rows += s.read[key].Records
		l.Complete = l.Complete && s.read[key].Done
	}
	l.Quiet = !l.Complete
	return l, nil
}

func (s *standIns) Publish(_ context.Context, in activities.TableInput) (int64, error) {
	s.mu.Lock()
	s.calls[in.Table.Name]++
	n := s.calls[in.Table.Name]
	s.mu.Unlock()
	switch {
	case !in.Loading.Complete:
		return 0, final(activities.Superseded, "files have gone")
	case s.publish != nil:
		return in.Loading.Staging.Rows, s.publish(in.Table.Name, n)
	}
	return in.Loading.Staging.Rows, nil
}

func (s *standIns) Progress(context.Context, activities.Run) ([]spool.Progress, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return []spool.Progress{s.read["visits"], s.read["contacts"], s.read["deals"]}, nil
}

func (s *standIns) Finish(_ context.Context, outcome report.Run) (report.Run, error) {
	outcome.Notices = append(outcome.Notices, "cleaned up")
	return outcome, nil
}

func (s *standIns) environment() *testsuite.TestWorkflowEnvironment {
	s.calls, s.read = map[string]int{}, map[string]spool.Progress{}
	return environment(morning, s)
}

var silent = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// environment is set up as a worker is, with each of the structs' methods as an activity.
func environment(start time.Time, structs ...any) *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(silent)
	env := suite.NewTestWorkflowEnvironment()
	env.SetWorkerOptions(worker.Options{Interceptors: Interceptors()})
	env.SetStartTime(start)
	Register(env)
	for _, s := range structs {
		env.RegisterActivity(s)
	}
	return env
}

var morning = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

func final(kind, message string, details ...any) error {
	return temporal.NewNonRetryableApplicationError(message, kind, nil, details...)
}

func quota(until time.Time) error {
	return final(activities.Wait, "quota", report.Wait{Until: until, Reason: "the daily quota"})
}

// outcomeOf runs the workflow, which must end with a report and have cleaned up.
func outcomeOf(t *testing.T, env *testsuite.TestWorkflowEnvironment, restarts ...string) report.Run {
	t.Helper()
	env.ExecuteWorkflow(Run, RunInput{Sync: "crm", Restarts: restarts})
	var result report.Run
	err := env.GetWorkflowResult(&result)
	result, err = Outcome(result, err)
	require.NoError(t, err)
	require.Contains(t, result.Notices, "cleaned up")
	return result
}

func published(name string, rows int64) report.Table {
	return report.Table{Schema: "crm", Name: name, Status: report.Published, Rows: &rows}
}

func failed(name, cause string) report.Table {
	return report.Table{Schema: "crm", Name: name, Status: report.TableFailed, Error: cause}
}

func TestQuotaWaitResumes(t *testing.T) {
	for name, c := range map[string]struct {
		until, finished time.Duration
		waits           int
	}{
		"at the reset":                       {15 * time.Hour, 15 * time.Hour, 1},
		"ever later if the reset has passed": {-time.Hour, (1 + 2 + 4 + 8) * time.Second, 4},
	} {
		t.Run(name, func(t *testing.T) {
			s := &standIns{extract: func(source string, n int) (bool, error) {
				if source == "deals" && n <= c.waits {
					return false, quota(morning.Add(c.until))
				}
				return true, nil
			}}
			got := outcomeOf(t, s.environment())
			require.Equal(t, report.Succeeded, got.Status)
			require.Equal(t, []report.Table{published("EVENTS", 10), published("OBJECTS", 20)}, got.Tables)
			require.WithinDuration(t, morning.Add(c.finished), got.Finished, 3*time.Second)
		})
	}
}

func TestLargeSourceGoesThroughAChild(t *testing.T) {
	s := &standIns{extract: func(source string, n int) (bool, error) { return source != "contacts" || n == 5, nil }}
	env := s.environment()
	var children []string
	env.SetOnChildWorkflowStartedListener(func(info *workflow.Info, _ workflow.Context, _ converter.EncodedValues) {
		children = append(children, info.WorkflowType.Name)
	})
	require.Equal(t, []report.Table{published("EVENTS", 10), published("OBJECTS", 60)}, outcomeOf(t, env).Tables)
	require.Equal(t, []string{"Source"}, children)
}

func TestQuotaWaitInAChildResumes(t *testing.T) {
	s := &standIns{extract: func(source string, n int) (bool, error) {
		if source == "contacts" && n == 3 {
			return false, quota(morning.Add(time.Hour))
		}
		return source != "contacts" || n == 4, nil
	}}
	require.Equal(t, []report.Table{published("EVENTS", 10), published("OBJECTS", 40)}, outcomeOf(t, s.environment()).Tables)
}

func TestLostStagingIsLoadedAgainButNotForEver(t *testing.T) {
	s := &standIns{publish: func(name string, n int) error {
		if name == "EVENTS" || n == 1 {
			return final(activities.StagingLost, "staging is gone")
		}
		return nil
	}}
	require.Equal(t, []report.Table{failed("EVENTS", "staging is gone"), published("OBJECTS", 20)}, outcomeOf(t, s.environment()).Tables)
	require.Equal(t, 2, s.calls["stage OBJECTS"])
	require.Equal(t, maxLoads, s.calls["stage EVENTS"])
}

func TestFailedSourceFailsOnlyItsTables(t *testing.T) {
	s := &standIns{extract: func(source string, _ int) (bool, error) {
		if source == "deals" {
			return false, final(activities.Failed, "deals: no scope")
		}
		return true, nil
	}}
	got := outcomeOf(t, s.environment())
	require.Equal(t, report.Failed, got.Status)
	require.Equal(t, []report.Table{published("EVENTS", 10), failed("OBJECTS", "deals: no scope")}, got.Tables)
	require.Zero(t, s.calls["OBJECTS"])
}

func TestCancelledRunFinishesAPublishAndCleansUp(t *testing.T) {
	s := &standIns{extract: func(source string, _ int) (bool, error) {
		if source == "deals" {
			return false, quota(morning.Add(time.Hour))
		}
		return true, nil
	}}
	env := s.environment()
	s.publish = func(string, int) error {
		env.CancelWorkflow()
		return nil
	}
	require.Equal(t, []report.Table{published("EVENTS", 10), failed("OBJECTS", "the run was cancelled")}, outcomeOf(t, env).Tables)
	require.True(t, temporal.IsCanceledError(env.GetWorkflowError()))
}

func TestUnansweredPublishIsReportedAsUnsure(t *testing.T) {
	s := &standIns{publish: func(string, int) error { return final(activities.GaveUp, "no answer") }}
	require.Contains(t, outcomeOf(t, s.environment()).Failure(), "no answer; if only the reply was lost")
}

func TestLostFilesRestartTheRunButNotForEver(t *testing.T) {
	s := &standIns{lost: true}
	env := s.environment()
	env.ExecuteWorkflow(Run, RunInput{Sync: "crm"})
	require.True(t, workflow.IsContinueAsNewError(env.GetWorkflowError()))

	got := outcomeOf(t, (&standIns{lost: true}).environment(), make([]string, maxRestarts)...)
	require.Contains(t, got.Failure(), "share one spool")
}
