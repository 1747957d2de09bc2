package starter

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/connect"
	"github.com/hubweave/hubweave/pkg/plan"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

func adoptCommand() *cli.Command {
	return &cli.Command{
		Name:      "adopt",
		Usage:     "take over the tables that Data Out or Fivetran left in a sync's schemas",
		ArgsUsage: "[SYNC]",
		Description: "It shows how their columns differ, and asks. It changes no row; the next run fills the tables.\n" +
			"If a table is refused, none is adopted. With --json it asks nothing, and only looks unless --yes is given.",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "yes", Usage: "adopt without asking", DisableDefaultText: true}},
		Action: connected(adoptTables),
	}
}

// adoption is the result of the command.
type adoption struct {
	Sync   string                `json:"sync"`
	Tables []warehouse.Candidate `json:"tables"`
}

func adoptTables(c *cli.Context, connections *connect.Pool, name string) error {
	request, err := planRequest(connections, name)
	if err != nil {
		return err
	}
	p, err := plan.Make(c.Context, request)
	if err != nil {
		return err
	}
	a := adoption{Sync: request.Sync.Name}
	if a.Tables, err = p.Survey(c.Context, request.Warehouse); err != nil {
		return err
	}
	if !c.Bool("json") {
		a.print()
	}
	switch refused := len(a.with(warehouse.Refused)); {
	case refused > 0:
		err = fmt.Errorf("nothing was adopted, as %d of the tables cannot be; fix them, and run `hubweave adopt %s` again", refused, a.Sync)
	case len(a.with(warehouse.Adoptable)) == 0:
		note("There is nothing to adopt in %s.", strings.Join(p.Schemas(), ", "))
	case c.Bool("yes"):
		err = a.adopt(c.Context, request.Warehouse)
	case !c.Bool("json"):
		if err = a.confirm(c.Context); err == nil {
			err = a.adopt(c.Context, request.Warehouse)
		}
	}
	if c.Bool("json") {
		return errors.Join(err, printJSON(a))
	}
	return err
}

func (a adoption) with(status warehouse.Verdict) (tables []*warehouse.Candidate) {
	for i, t := range a.Tables {
		if t.Status == status {
			tables = append(tables, &a.Tables[i])
		}
	}
	return tables
}

func (a adoption) confirm(ctx context.Context) error {
	note("Stop the tool that writes these tables first. What a run replaces or removes cannot be brought back.")
	return consent(ctx, "Adopt them for the sync "+a.Sync+"?", "nothing was adopted")
}

func (a adoption) adopt(ctx context.Context, in *warehouse.Warehouse) error {
	for _, t := range a.with(warehouse.Adoptable) {
		if err := plan.Adopt(ctx, in, *t); err != nil {
			return err
		}
		t.Status = warehouse.Adopted
		note("adopted %s", t.ID)
	}
	note("`hubweave run %s` fills them.", a.Sync)
	return nil
}

var (
	verdictWords = map[warehouse.Verdict]string{warehouse.Adoptable: "can be adopted", warehouse.Refused: "REFUSED",
		warehouse.Owned: "is this sync's already", warehouse.LeftAlone: "is left alone, as the sync would not fill it"}
	fateWords = map[warehouse.Fate]struct{ rows, foreign string }{
		warehouse.Merged:   {"are kept, and a run merges into them", "keeps, but as NULL in each row that a run writes"},
		warehouse.Refilled: {"will be replaced", "keeps, but as NULL"},
		warehouse.Replaced: {"will be replaced", "loses"},
	}
)

func (a adoption) print() {
	list := func(heading string, items []string) {
		if len(items) > 0 {
			say("  %s: %s", heading, strings.Join(items, ", "))
		}
	}
	var fixes []string
	for _, t := range a.Tables {
		if say("%s %s", t.ID, verdictWords[t.Status]); t.Fate != "" {
			say("  its rows (%s) %s", report.Thousands(t.Rows), fateWords[t.Fate].rows)
		}
		var types []string
		for _, r := range t.Retyped {
			types = append(types, fmt.Sprintf("%s (%s; hubweave's is %s)", r.Column, r.From, r.To))
		}
		list("gains", t.Added)
		list(fateWords[t.Fate].foreign, t.Foreign)
		list("other types", types)
		for _, problem := range t.Problems {
			if say("  problem: %s", problem.Reason); problem.SQL != "" {
				fixes = append(fixes, problem.SQL+";")
			}
		}
	}
	if len(fixes) > 0 {
		say("\nTo fix the names and types:\n%s", strings.Join(fixes, "\n"))
	}
}
