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

// reference lays out a sync with one source of each kind.
func reference(t *testing.T) string {
	p := &planner{plan: &Plan{Incremental: true}, Request: Request{Sync: config.Sync{Objects: []string{"contacts"}, Lookups: []string{config.All}, History: true}}}
	contacts, _ := p.catalog.find("contacts")
	companies, _ := p.catalog.find("companies")
	p.add(p.objectsSource(contacts))
	p.selectArchived()
	p.addPair(Source{Pair: &extract.Pair{From: contacts, To: companies}}, "")
	p.add(Source{Key: "events", Events: &extract.Events{Type: "e_visited_page", Properties: []string{"hs_url"}}})
	require.NoError(t, p.selectLookups())
	p.layOutTables()

	var page strings.Builder
	for _, each := range p.plan.Tables {
		var paths []string
		for _, key := range each.Sources {
			if path := pathOf(p.plan.Source(key)); path != "" && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
		describeTable(&page, each.Definition, ", from `"+strings.Join(paths, "` and `")+"`")
	}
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
