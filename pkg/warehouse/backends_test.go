package warehouse_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/warehouse"
	"github.com/hubweave/hubweave/pkg/warehouse/duckdb"
)

// backend sets up a destination, and returns a way to make engines for it.
type backend func(*testing.T) func() warehouse.Engine

var backends = map[string]backend{"duckdb": duckdbBackend}

func duckdbBackend(t *testing.T) func() warehouse.Engine {
	path := filepath.Join(t.TempDir(), "test.duckdb")
	return func() warehouse.Engine {
		engine, err := duckdb.New(duckdb.Options{Path: path})
		require.NoError(t, err)
		return engine
	}
}
