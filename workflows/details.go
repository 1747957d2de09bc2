package workflows

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hubweave/hubweave/pkg/spool"
)

// follow keeps the counts in the run's details fresh. It looks less often as
// the run grows older, so that a run of days adds a few hundred events.
func (r *run) follow(ctx workflow.Context) {
	for {
		r.show(ctx)
		wait := max(5*time.Second, workflow.Now(ctx).Sub(r.report.Started)/10)
		if workflow.NewTimerWithOptions(ctx, wait, workflow.TimerOptions{Summary: "Refresh the progress"}).Get(ctx, nil) != nil {
			return
		}
		var progress []spool.Progress
		local := workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{ScheduleToCloseTimeout: 5 * time.Second})
		if workflow.ExecuteLocalActivity(local, steps.Progress, r.Run).Get(ctx, &progress) == nil {
			for i, p := range progress {
				r.order[i].progress = p
			}
		}
	}
}

// show sets the Markdown that the Web UI has as the run's current details.
func (r *run) show(ctx workflow.Context) {
	var page string
	if r.wait.Until.After(workflow.Now(ctx)) {
		page += fmt.Sprintf("**Waiting** until %s: %s\n\n", r.wait.Until.UTC().Format(time.DateTime+" UTC"), code(r.wait.Reason))
	}
	page += "| Source | State | Records |\n|---|---|--:|\n"
	for _, s := range r.order {
		records := fmt.Sprint(s.progress.Records)
		if !s.done && s.progress.Total > s.progress.Records {
			records += fmt.Sprint(" of ", s.progress.Total)
		}
		page += fmt.Sprintf("| %s | %s | %s |\n", code(s.Label), s.state(), records)
	}
	page += "\n| Table | State | Rows |\n|---|---|--:|\n"
	for _, t := range r.tables {
		state, rows := string(t.report.Status), ""
		if t.report.Error != "" {
			state += ": " + code(t.report.Error)
		}
		if t.report.Rows != nil {
			rows = fmt.Sprint(*t.report.Rows)
		}
		page += fmt.Sprintf("| %s | %s | %s |\n", code(t.Name), state, rows)
	}
	workflow.SetCurrentDetails(ctx, page)
}

func (s *source) state() string {
	switch {
	case s.done:
		return "done"
	case s.failure() != "":
		return "failed"
	case s.stopped:
		return "stopped"
	case s.starts > 0:
		return "reading"
	}
	return "pending"
}

// code keeps text from being read as Markdown in a table's cell.
func code(text string) string {
	return "`" + strings.NewReplacer("`", "'", "|", "/", "\n", " ", "\r", " ").Replace(cmp.Or(text, " ")) + "`"
}
