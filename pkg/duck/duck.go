// Package duck holds what every use of the embedded DuckDB shares.
package duck

import (
	"database/sql"
	"database/sql/driver"
	"maps"
	"net/url"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/hubweave/hubweave/pkg/warehouse"
)

// Open starts an empty database in memory that fetches no extensions.
// onConnect, unless it is nil, readies each connection.
func Open(settings url.Values, onConnect func(driver.ExecerContext) error) (*sql.DB, error) {
	all := url.Values{
		"enable_external_file_cache":   {"false"}, // it would compete for memory
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
	}
	maps.Copy(all, settings)
	connector, err := duckdb.NewConnector("?"+all.Encode(), onConnect)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// Quote writes a name as an identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

var globEscapes = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// Pattern writes a literal that matches only path, for the readers that take a glob.
func Pattern(path string) string { return warehouse.Literal(globEscapes.Replace(path)) }
