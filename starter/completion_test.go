package starter

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCompletion(t *testing.T) {
	t.Parallel()
	// Each reads the script, and prints a line for everything that it offers for the line in its argument.
	drivers := map[string]string{
		"bash": `source /dev/stdin; read -ra COMP_WORDS <<<"$0"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _hubweave; printf '%s\n' "${COMPREPLY[@]}"`,
		"fish": `source; complete -C $argv[1] | cut -f1`,
		// zsh completes only at a terminal, so its own functions are replaced.
		"zsh": `compdef _files() {}; compset() { false }; _describe() { print -l -- ${(M)${${(P)2}%%:*}:#$PREFIX*} }
			source /dev/stdin; words=(${=0}); CURRENT=$#words PREFIX=$words[-1]; _hubweave`,
	}
	for shell, driver := range drivers {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			dir := t.TempDir()
			script := startIn(t, dir, "completion", shell).exits(t, 0).stdout.String()
			for line, want := range map[string][]string{
				"hubweave ru":                 {"run", "run-now"},
				"hubweave --ver":              {"--version"},
				"hubweave --config a.yaml ve": {"verify"},
				"hubweave --config ve":        {},
				"hubweave run ve":             {},
				"hubweave run crm --fu":       {"--full"},
				"hubweave --json push --dr":   {"--dry-run"},
				"hubweave status --fu":        {},
				"hubweave completion --he":    {"--help"},
			} {
				complete := exec.CommandContext(t.Context(), shell, "-c", driver, line)
				complete.Dir, complete.Stdin = dir, strings.NewReader(script)
				offered, err := complete.CombinedOutput()
				require.NoError(t, err, "%s\n%s", line, offered)
				require.ElementsMatch(t, want, strings.Fields(string(offered)), line)
			}
		})
	}
}

func TestCompletionNamesTheShellsThatItKnows(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"completion"}, {"completion", "tcsh"}} {
		p := startIn(t, t.TempDir(), args...).exits(t, exitUsage)
		require.Contains(t, p.stderr.String(), "name bash, zsh or fish")
		require.Empty(t, p.stdout.String())
	}
}
