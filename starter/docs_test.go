package starter

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"
	"go.yaml.in/yaml/v3"

	"github.com/hubweave/hubweave/pkg/config"
)

func read(t *testing.T, file string) string {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	return string(text)
}

func manual(t *testing.T) []string {
	pages, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	return append(pages, "../README.md", "../CHANGELOG.md")
}

// examples returns a page's blocks in one language.
func examples(t *testing.T, page, language string) (blocks []string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?) *```").FindAllStringSubmatch(read(t, page), -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

// words splits a command line, which may end in one quoted argument or a comment.
func words(command string) []string {
	if before, quoted, ok := strings.Cut(command, `"`); ok {
		return append(strings.Fields(before), strings.TrimSuffix(quoted, `"`))
	}
	command, _, _ = strings.Cut(command, " #")
	return strings.Fields(command)
}

// replay runs a console block's commands, and requires the output that it shows. An ellipsis stands for any lines.
func replay(t *testing.T, dir, console string) {
	for _, step := range regexp.MustCompile(`\$ (go run ./starter/)?hubweave `).Split(console, -1)[1:] {
		command, shown, _ := strings.Cut(step, "\n")
		pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), "…\n", `(?s:.*)`)
		pattern = regexp.MustCompile(`in [\d\\.]+m?s, with \d+`).ReplaceAllLiteralString(pattern, `in \S+, with \d+`)
		require.Regexp(t, "^"+pattern+"$", startIn(t, dir, words(command)...).exits(t, 0).stdout.String())
	}
}

// overlay puts an example's sections, or the settings of a sync, in place of those in a file.
func overlay(t *testing.T, file, example string) {
	var all, given map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(read(t, file)), &all))
	require.NoError(t, yaml.Unmarshal([]byte(example), &given), example)
	if given["objects"] != nil {
		given = map[string]any{"syncs": map[string]any{"crm": given}}
	}
	maps.Copy(all, given)
	if given["syncs"] != nil && given["destinations"] == nil {
		delete(all["destinations"].(map[string]any), "local") // the examples have one destination
	}
	text, err := yaml.Marshal(all)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, text, 0o600))
}

func sandboxed(t *testing.T) (dir, file string) {
	dir = t.TempDir()
	box := startIn(t, dir, "sandbox", "--dir", ".")
	eventually(t, "the sandbox", func() bool { return box.stdout.String() == "ready\n" })
	return dir, filepath.Join(dir, config.FileName)
}

func TestTheReadmeShowsWhatTheDemoPrints(t *testing.T) {
	t.Parallel()
	replay(t, t.TempDir(), examples(t, "../README.md", "console")[0])
}

func TestTheWorkedExampleOfAPush(t *testing.T) {
	t.Parallel()
	const page = "../docs/push.md"
	dir, file := sandboxed(t)
	overlay(t, file, examples(t, page, "yaml")[0])
	require.NoError(t, os.WriteFile(filepath.Join(dir, "leads.csv"), []byte(examples(t, page, "csv")[0]), 0o600))
	replay(t, dir, examples(t, page, "console")[0])

	for _, query := range examples(t, "../docs/fabric.md", "sql") {
		require.Greater(t, strings.Count(startIn(t, dir, "query", "--format", "csv", query).exits(t, 0).stdout.String(), "\n"), 1, query)
	}
}

func TestTheMigrationGuideAndTheIncrementalExample(t *testing.T) {
	t.Parallel()
	const page = "../docs/migrating.md"
	dir, file := sandboxed(t)
	sync := examples(t, page, "yaml")[0]
	// Another sync stands in for Fivetran, which leaves no log.
	overlay(t, file, strings.Replace(sync, "crm:\n", "old:\n       fivetran: {schema: hubspot}\n", 1))
	startIn(t, dir, "run").exits(t, 0)
	startIn(t, dir, "query", "DROP TABLE hubspot.SYNC_LOG").exits(t, 0)
	for i, step := range examples(t, page, "sh") {
		overlay(t, file, strings.Replace(sync, "crm:\n", []string{"crm:\n", "crm:\n       fivetran: {schema: hubspot}\n"}[i], 1))
		for line := range strings.Lines(step) {
			args := words(line)[1:]
			if args[0] == "adopt" {
				args = append(args, "--yes")
			}
			startIn(t, dir, args...).exits(t, 0)
		}
	}

	overlay(t, file, examples(t, "../docs/incremental.md", "yaml")[0])
	startIn(t, dir, "run").exits(t, 0)
	require.Contains(t, startIn(t, dir, "run").exits(t, 0).stdout.String(), "Only changes were read.")
}

func TestEveryConfigurationInTheManualLoads(t *testing.T) {
	t.Parallel()
	for _, page := range manual(t) {
		for _, example := range examples(t, page, "yaml") {
			file := filepath.Join(t.TempDir(), config.FileName)
			require.NoError(t, os.WriteFile(file, []byte(read(t, "sandbox/hubweave.yaml")), 0o600))
			overlay(t, file, example)
			text := regexp.MustCompile(`:0\b`).ReplaceAllString(read(t, file), ":1")
			require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
			_, err := config.Load(file)
			require.NoError(t, err, "%s:\n%s", page, example)
		}
	}
}

func TestTheManualHasEveryCommandAndOptionAndNoOther(t *testing.T) {
	t.Parallel()
	app, reference := newApp(), read(t, "../docs/commands.md")
	for _, command := range app.Commands {
		require.Contains(t, reference, "`"+command.Name)
		for _, flag := range command.Flags {
			require.Contains(t, reference, "--"+flag.Names()[0], command.Name)
		}
	}
	for _, page := range manual(t) {
		for _, use := range regexp.MustCompile("(?m)(?:`|^ *|\\$ |… )hubweave ([a-z-]+)((?: [^`\n\"#]*)?)`?").FindAllStringSubmatch(read(t, page), -1) {
			if command := app.Command(use[1]); command != nil {
				for _, option := range regexp.MustCompile(` --([a-z-]+)`).FindAllStringSubmatch(use[2], -1) {
					require.True(t, slices.ContainsFunc(command.Flags, func(f cli.Flag) bool { return f.Names()[0] == option[1] }), "%s: %s", page, use[0])
				}
			} else if use[0][0] == '`' {
				require.Contains(t, []string{"--help", "--version"}, use[1], "%s: %s", page, use[0])
			}
		}
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	for _, page := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			anchors := []string{""}
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(read(t, target), -1) {
				anchors = append(anchors, regexp.MustCompile(`[^\w-]`).ReplaceAllString(strings.ReplaceAll(strings.ToLower(heading[1]), " ", "-"), ""))
			}
			require.True(t, slices.Contains(anchors, link[2]), "%s: %s", page, link[0])
		}
	}
}
