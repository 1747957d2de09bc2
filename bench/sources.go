package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// source is a kind of source, at any size n.
type source struct {
	selection, table string
	sizes            [2]int
	// fill puts n rows into an account, and returns the fewest requests that read them.
	fill func(account *hubspotsim.Options, n int) (floor int)
}

func pages(n, size int) int { return max((n+size-1)/size, 1) }

// each is how many members a list has, and submissions a form.
const each = 500

var sources = []source{
	{"lookups: [owners]", "OWNERS", [2]int{20, 5000}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.Owners = n
		return pages(n, 500) + 1
	}},
	{"lookups: [users]", "USERS", [2]int{20, 3000}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.Users = n
		return pages(n, 100)
	}},
	{"lookups: [teams]", "TEAMS", [2]int{5, 300}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.Teams = n
		return 1
	}},
	{"lookups: [roles]", "ROLES", [2]int{5, 300}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.Roles = n
		return 1
	}},
	{"lookups: [pipelines, pipeline_stages]", "PIPELINES", [2]int{6, 300}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.Pipelines = n / 3
		return 3
	}},
	{"objects: [contacts], history: false, lookups: [property_definitions, property_options]", "PROPERTY_DEFINITIONS", [2]int{50, 1500}, func(o *hubspotsim.Options, n int) int {
		o.Types = []hubspotsim.TypeSpec{{Name: "contacts", Properties: n}}
		return 3
	}},
	{"lookups: [object_type_definitions]", "OBJECT_TYPE_DEFINITIONS", [2]int{1, 100}, func(o *hubspotsim.Options, n int) int {
		for i := range n {
			o.Types = append(o.Types, hubspotsim.TypeSpec{Name: fmt.Sprint("kind", i), ID: fmt.Sprint("2-", 1000+i)})
		}
		return 1
	}},
	{"lookups: [lists]", "LISTS", [2]int{20, 5000}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.Lists = n
		return pages(n, 500)
	}},
	{"lookups: [list_memberships]", "LIST_MEMBERSHIPS", [2]int{1000, 250_000}, func(o *hubspotsim.Options, n int) int {
		o.Types = []hubspotsim.TypeSpec{{Name: "contacts", Records: 2 * each}, {Name: "companies", Records: 2 * each}, {Name: "deals", Records: 2 * each}}
		o.Lookups.Lists, o.Lookups.MembersPerList = n/each, each
		return pages(n/each, 500) + n/250
	}},
	{"lookups: [marketing_emails]", "MARKETING_EMAILS", [2]int{20, 6000}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.MarketingEmails = n
		return pages(n, 300) + 1
	}},
	{"lookups: [email_events]", "EMAIL_EVENTS", [2]int{500, 500_000}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.EmailEvents = n
		return pages(n, 1000)
	}},
	{"lookups: [forms]", "FORMS", [2]int{20, 5000}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.Forms = n
		return pages(n, 500) + 1
	}},
	{"lookups: [form_submissions]", "FORM_SUBMISSIONS", [2]int{1000, 50_000}, func(o *hubspotsim.Options, n int) int {
		o.Lookups.Forms, o.Lookups.SubmissionsPerForm = n/each, each
		return 2 + n/50
	}},
	{"objects: [contacts], history: false, archived: true", "ARCHIVED_OBJECTS", [2]int{50, 5000}, func(o *hubspotsim.Options, n int) int {
		o.Types = []hubspotsim.TypeSpec{{Name: "contacts", Archived: n, Properties: 100, Fill: 0.15}}
		return 2 + pages(n, 100)
	}},
}

// timeSources syncs each source alone, at both sizes. The runs mostly wait, so several go at once.
func (o options) timeSources(ctx context.Context) error {
	results := make([]string, 2*len(sources))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(3)
	for i := range results {
		group.Go(func() (err error) {
			results[i], err = o.timeSource(ctx, sources[i/2], sources[i/2].sizes[i%2])
			return err
		})
	}
	err := group.Wait()
	fmt.Println("Table                       Rows  Requests  Floor  × floor  Seconds")
	for _, result := range results {
		fmt.Print(result)
	}
	return err
}

func (o options) timeSource(ctx context.Context, s source, n int) (result string, err error) {
	account := o.account()
	account.Types, account.Pairs = nil, nil
	floor := 1 + s.fill(&account, n) // and the account's details
	err = o.withRig(account, s.selection, func(r *rig) error {
		out, err := r.command(ctx, "hubweave", "run", "--json").Output()
		var run report.Run
		if err != nil || json.Unmarshal(out, &run) != nil {
			return fmt.Errorf("%s: %w: %s", s.selection, err, out)
		}
		t := run.Tables[slices.IndexFunc(run.Tables, func(t report.Table) bool { return t.Name == s.table })]
		result = fmt.Sprintf("%-24s %7d %9d %6d %8.2f %8.1f\n", t.Name, *t.Rows, run.Requests, floor,
			float64(run.Requests)/float64(floor), run.Took().Seconds())
		return nil
	})
	return result, err
}
