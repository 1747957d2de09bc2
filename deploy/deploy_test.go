package deploy

import (
	"io/fs"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/config"
)

func TestEveryConfigurationLoads(t *testing.T) {
	t.Setenv("HUBSPOT_TOKEN", "token")
	t.Setenv("FABRIC_CLIENT_SECRET", "secret")
	loaded := 0
	err := fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != config.FileName {
			return err
		}
		settings, err := config.Load(path)
		require.NoError(t, err)
		_, err = settings.HubSpot()
		require.NoError(t, err)
		for _, name := range settings.DestinationNames() {
			destination, err := settings.Destination(name)
			require.NoError(t, err)
			require.NotNil(t, destination.Fabric, "%s: the worker has no DuckDB", path)
		}
		loaded++
		return nil
	})
	require.NoError(t, err)
	require.NotZero(t, loaded)
}

// A rule on a metric that has been renamed would never fire, and nothing would say so.
func TestAlertsUseTheWorkersMetrics(t *testing.T) {
	used := regexp.MustCompile(`hubweave_(\w+)`).FindAllStringSubmatch(read(t, "prometheus/alerts.yaml"), -1)
	require.NotEmpty(t, used)
	for _, metric := range used {
		require.Contains(t, read(t, "../worker/metrics.go"), `describe("`+metric[1]+`"`)
	}
}

// Go's image refuses to fetch a newer toolchain.
func TestImageHasTheModulesGo(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\S+)`).FindStringSubmatch(read(t, "../go.mod"))[1]
	require.Contains(t, read(t, "Dockerfile"), "FROM golang:"+version+" ")
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
