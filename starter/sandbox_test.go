package starter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	out := startIn(t, dir, "demo").exits(t, 0).stdout.String()
	require.Contains(t, out, "Sync crm succeeded")

	_, suggested, _ := strings.Cut(out, "query --destination local --config hubweave-demo/hubweave.yaml \"")
	suggested, shown, _ := strings.Cut(suggested, "\"\n\n")
	require.Equal(t, 3, strings.Count(shown, "@"))
	require.Equal(t, shown, startIn(t, dir, "query", suggested, "--config", "hubweave-demo/hubweave.yaml").exits(t, 0).stdout.String())

	require.Contains(t, startIn(t, dir, "demo", "--destination", "fabric").exits(t, 0).stdout.String(), shown)
}

func TestSandboxAnswersDataOutQueries(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	serve := func() *process {
		box := startIn(t, dir, "sandbox", "--dir", ".")
		eventually(t, "the sandbox", func() bool { return box.stdout.String() == "ready\n" })
		return box
	}
	box := serve()
	file := filepath.Join(dir, "hubweave.yaml")
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, append(text, "  456: {destination: warehouse, objects: contacts}\n"...), 0o600))
	startIn(t, dir, "run", "456").exits(t, 0)

	require.NoError(t, box.Process.Signal(os.Interrupt))
	box.exits(t, 0)
	serve()
	require.Contains(t, startIn(t, dir, "sandbox", "--dir", ".").exits(t, exitFailed).stderr.String(), "already running")
	for _, warehouse := range []string{"", "[Sales]."} {
		out := startIn(t, dir, "--format", "csv", "query", "SELECT [OBJECTID], JSON_VALUE([PROPERTIES], '$.email') AS [email] FROM "+
			warehouse+"[hubspot_data_out_456].[OBJECT_WITH_OBJECT_PROPERTIES] WHERE [OBJECTTYPEID] = '0-1'").exits(t, 0).stdout.String()
		require.Regexp(t, `^OBJECTID,email\n\d+,\S+@`, out)
		require.Equal(t, 1+560, strings.Count(out, "\n"))
	}
}

func TestSandboxLeavesOtherConfigurationsAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte("HUBSPOT_TOKEN=real"), 0o600))
	require.Contains(t, startIn(t, dir, "sandbox", "--dir", ".").exits(t, exitUsage).stderr.String(), "not a sandbox's")
}
