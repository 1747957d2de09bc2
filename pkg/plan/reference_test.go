package plan

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/extract"
	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

var update = flag.Bool("update", false, "write docs/tables.md anew")

const (
	referencePage = "../../docs/tables.md"
	// What follows this line in the page is generated.
	referenceMark = "<!-- The rest is generated from the table definitions by `make docs`. -->\n"
)

func TestReferencePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile(referencePage)
	require.NoError(t, err)
	introduction, _, _ := strings.Cut(string(page), referenceMark)
	want := introduction + referenceMark + reference(t)
	if *update {
		require.NoError(t, os.WriteFile(referencePage, []byte(want), 0o600))
		return
	}
	require.Equal(t, want, string(page), "run `make docs`")
}

// reference lays out a sync with a source of each kind, and every source that has a table of its own.
func reference(t *testing.T) string {
	layouts := config.Layouts{DataOut: true, Typed: true, Fivetran: "hubspot_fivetran_<sync>", Marts: "hubspot_mart_<sync>"}
	p := &planner{plan: &Plan{Incremental: true, Schema: "hubspot_data_out_<sync>", Layouts: layouts},
		Request: Request{Sync: config.Sync{Objects: []string{"contacts"}, Lookups: []string{config.All}, History: true}}}
	named := func(name string) hubspot.ObjectType {
		found, _ := p.catalog.find(name)
		return found
	}
	for _, name := range strings.Fields("contacts companies deals tickets calls emails meetings notes tasks communications") {
		p.add(p.objectsSource(named(name)))
	}
	p.plan.Sources[0].Objects.Properties = []string{"email"}
	p.selectArchived()
	for _, pair := range strings.Fields("contacts:companies deals:companies deals:contacts calls:deals calls:companies calls:contacts " +
		"tickets:companies tickets:contacts tickets:deals tickets:calls") {
		from, to, _ := strings.Cut(pair, ":")
		p.addPair(Source{Pair: &extract.Pair{From: named(from), To: named(to)}}, "")
	}
	p.add(Source{Key: "events", Events: &extract.Events{Type: "e_visited_page", Properties: []string{"hs_url"}}})
	require.NoError(t, p.selectLookups())
	p.layOutTables()
	// One table stands for those that each pair or type has.
	p.plan.Tables = slices.DeleteFunc(p.plan.Tables, func(t Table) bool {
		name := t.Definition.Name
		return (strings.HasPrefix(name, "ASSOCIATIONS_") || strings.HasPrefix(name, "OBJECTS_")) && !strings.Contains(name, "S_CONTACTS")
	})

	var page strings.Builder
	schema := ""
	for _, each := range p.plan.Tables {
		if each.Definition.Schema != schema {
			schema = each.Definition.Schema
			fmt.Fprintf(&page, "\n## In `%s`\n", schema)
		}
		var paths []string
		for _, input := range each.Inputs {
			paths = append(paths, input.Name)
		}
		for _, key := range each.Sources {
			if path := pathOf(p.plan.Source(key)); path != "" && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
		describeTable(&page, each.Definition, ", from `"+strings.Join(paths, "` and `")+"`")
	}
	page.WriteString("\n## In each schema\n")
	describeTable(&page, warehouse.SyncLog(""), "")
	return page.String()
}

func pathOf(source Source) string {
	switch {
	case source.Lookup != nil:
		return strings.Replace(source.Lookup.Listing.Rules().Path(), "{}", "{id}", 1)
	case source.Pair != nil:
		return "/crm/associations/2026-09/{from}/{to}"
	case source.Events != nil:
		return "/events/event-occurrences/2026-09"
	}
	return "/crm/objects/2026-09/{type}"
}

func describeTable(page *strings.Builder, t table.Table, from string) {
	fmt.Fprintf(page, "\n### `%s`\n\nA row for each %s%s.\n\n| Column | Type | From |\n|---|---|---|\n", t.Name, t.Grain, from)
	for _, c := range t.Columns {
		kind := string(c.Type)
		if c.Size > 0 {
			kind += fmt.Sprintf("(%d)", c.Size)
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", c.Name, kind, c.Source)
	}
}
