package starter

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/report"
)

// printRun prints a run's outcome, and returns the error that sets the exit code.
func printRun(run report.Run, asJSON bool) error {
	if asJSON {
		if err := printJSON(run); err != nil {
			return err
		}
	} else if run.Push != nil {
		printPush(run)
	} else if run.Error == "" {
		printTables(run, false)
	}
	switch {
	case run.Status == report.Succeeded && run.Push != nil && run.Push.Rejects != "":
		return cli.Exit("", exitPartial)
	case run.Status == report.Succeeded:
		return nil
	case run.BadInput:
		return cli.Exit(run.Error, exitUsage)
	case run.Any(report.Published):
		return cli.Exit(run.Error, exitPartial)
	}
	return cli.Exit(run.Error, exitFailed)
}

func printTables(run report.Run, withAge bool) {
	if run.Push != nil {
		printPush(run)
	}
	if run.Error != "" {
		say("The run failed: %s", run.Error)
	}
	if run.Error != "" || run.Push != nil {
		return
	}
	grid := newGrid("Table", "Result", "Rows", "Age")
	grid.SetColumnConfigs([]table.ColumnConfig{{Name: "Rows", Align: text.AlignRight}, {Name: "Age", Align: text.AlignRight, Hidden: !withAge}})
	var causes, paths []string
	failed := map[string][]string{}
	for _, t := range run.Tables {
		rows, age := "", ""
		if !t.FreshAsOf.IsZero() {
			age = report.Roughly(time.Since(t.FreshAsOf))
		}
		if t.Rows != nil {
			rows = report.Thousands(*t.Rows)
		}
		grid.AppendRow(gridRow(t.Schema+"."+t.Name, string(t.Status), rows, age))
		if t.Error != "" {
			causes, failed[t.Error] = appendNew(causes, t.Error), append(failed[t.Error], t.Name)
		}
		if t.LoadPath != "" {
			paths = appendNew(paths, t.LoadPath)
		}
	}
	grid.Render()

	for _, cause := range causes {
		say("%s not published: %s", strings.Join(failed[cause], ", "), cause)
	}
	for _, notice := range run.Notices {
		say("Note: %s", notice)
	}
	printLeftOut(run.LeftOut)
	loaded := ""
	if len(paths) > 0 {
		loaded = ", loaded by " + strings.Join(paths, " and ")
	}
	if run.Incremental {
		say("Only changes were read. The last full snapshot: %s.", cmp.Or(moment(run.LastFull), "none on record"))
	}
	say("Sync %s %s in %s, with %s requests%s.", run.Sync, run.Status, run.Took(), report.Thousands(run.Requests), loaded)
}

// printLeftOut gives each reason one line.
func printLeftOut(all []report.LeftOut) {
	var reasons []string
	sources := map[string][]string{}
	for _, left := range all {
		reasons, sources[left.Reason] = appendNew(reasons, left.Reason), append(sources[left.Reason], left.Source)
	}
	for _, reason := range reasons {
		say("Left out %s: %s", strings.Join(sources[reason], ", "), reason)
	}
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
