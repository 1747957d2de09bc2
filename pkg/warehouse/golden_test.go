package warehouse_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
)

var update = flag.Bool("update", false, "write the golden files anew")

// random matches what differs from run to run, and names it.
var random = []struct {
	pattern *regexp.Regexp
	name    string
}{
	{regexp.MustCompile(`hubweave_(test|check)_[a-z2-7]{10,12}`), "<schema>"},
	{regexp.MustCompile(`hubweave_staging_[a-z2-7]{12}`), "hubweave_staging_<random>"},
	{regexp.MustCompile(`_STAGE_[A-Z2-7]{12}`), "_STAGE_<random>"},
	{regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "<guid>"},
	{regexp.MustCompile(`[0-9a-f]{24}/[A-Z2-7]{26}`), "<run>/<random>"},
}

// requireGolden compares the requests that a scenario sends, as a sorted set,
// so that neither retries nor their order matter.
func requireGolden(t *testing.T, sim *fabricsim.Server, scenario func()) {
	earlier := len(sim.Requests())
	scenario()
	var lines []string
	for _, r := range sim.Requests()[earlier:] {
		line := r.SQL
		if r.Kind != fabricsim.Statement {
			line = "-- " + string(r.Kind)
		}
		for _, part := range random {
			line = part.pattern.ReplaceAllString(line, part.name)
		}
		lines = append(lines, line+"\n")
	}
	slices.Sort(lines)
	got, path := strings.Join(slices.Compact(lines), ""), filepath.Join("testdata", filepath.Base(t.Name())+".sql")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, string(want), got, "if the change is meant, run the test with -update")
}

func TestGoldenStatements(t *testing.T) {
	t.Parallel()
	for name, switches := range map[string]fabricsim.Switches{
		"rename":    {},
		"bulk_copy": {ExternalAppsOff: true},
		"insert":    {ExternalAppsOff: true, BulkCopyOff: true},
	} {
		t.Run(name, func(t *testing.T) {
			sim, f := onSim(t, fabricsim.Options{Switches: switches})
			requireGolden(t, sim, func() {
				f.replace(run("1"), f.target("T", 0), "a", "b")
				f.replace(run("2"), f.target("T", 1), "a", "b")
			})
		})
	}
	t.Run("rows", func(t *testing.T) {
		sim, f := onSim(t, fabricsim.Options{})
		f.keep = true
		requireGolden(t, sim, func() {
			f.replace(run("1"), f.target("T", 0))
			f.replace(run("2"), f.target("T", 1), "a")
			guarded{f, sim}.administer("CREATE ROLE {r}", denyColumns, "ALTER TABLE {s}.T ALTER COLUMN [VALUE] ADD MASKED WITH (FUNCTION = 'default()')")
			require.NoError(t, f.publish(f.loadWider(run("3"), 2, "NEW", "a")))
		})
	})
	t.Run("sweep", func(t *testing.T) {
		sim, f := onSim(t, fabricsim.Options{})
		f.load(run("dead"), f.target("T", 0), "a")
		f.keep = true
		f.load(run("dead"), f.target("U", 0), "a")
		requireGolden(t, sim, func() { f.sweep("dead") })
	})
	t.Run("check", func(t *testing.T) {
		sim, f := onSim(t, fabricsim.Options{})
		requireGolden(t, sim, func() { f.Check(f.ctx, func(step, _ string, err error) { require.NoError(t, err, step) }) })
	})
	t.Run("inspect", func(t *testing.T) {
		sim, f := onSim(t, fabricsim.Options{})
		f.replace(run("1"), f.target("T", 0), "a")
		requireGolden(t, sim, func() {
			f.inspect()
			_, _, err := f.PublishedBy(f.ctx, run("1"), f.target("T", 0).Table.ID)
			require.NoError(t, err)
		})
	})
}
