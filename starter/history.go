package starter

import (
	"fmt"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/report"
)

func historyCommand() *cli.Command {
	return &cli.Command{
		Name:      "history",
		Usage:     "list a sync's last 100 runs, newest first",
		ArgsUsage: "SYNC",
		Flags:     []cli.Flag{&cli.BoolFlag{Name: "tables", Usage: "show each run's tables", DisableDefaultText: true}},
		Action: connectedInForce(func(c *cli.Context, connections *connect.Pool, name string, invalid error) error {
			if invalid != nil {
				note("The file is not valid, so this goes by the last good one: %v", invalid)
			}
			sync, err := connections.Config().Job(name)
			if err != nil {
				return err
			}
			runs, err := report.History(connections.Spool(), sync.Name, report.Kept)
			switch {
			case err != nil:
				return err
			case c.Bool("json"):
				return printJSON(struct {
					Sync string       `json:"sync"`
					Runs []report.Run `json:"runs"`
				}{sync.Name, runs})
			case len(runs) == 0:
				say("%s has not finished a run yet.", sync.Name)
			case c.Bool("tables"):
				for _, run := range runs {
					say("\n%s:", moment(run.Started))
					printTables(run, true)
				}
			default:
				printHistory(runs)
			}
			return nil
		}),
	}
}

func printHistory(runs []report.Run) {
	grid := newGrid("Started", "Status", "Took", "Requests", "Published", "Rows", "Error")
	for _, run := range runs {
		tables, _ := run.Totals()
		done := fmt.Sprint(tables, " of ", len(run.Tables))
		if run.Push != nil {
			done = ""
		}
		grid.AppendRow(gridRow(moment(run.Started), string(run.Status), run.Took().String(), report.Thousands(run.Requests),
			done, report.Thousands(run.Rows()), text.WrapSoft(run.Failure(), 60)))
	}
	grid.Render()
}
