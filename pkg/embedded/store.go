package embedded

import (
	"errors"
	"net/url"
	"path/filepath"
	"time"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/primitives/timestamp"
	"go.temporal.io/server/common/resolver"
	schema "go.temporal.io/server/schema/sqlite"
)

const retention = 30 * 24 * time.Hour

func storeConfig(file string) *config.SQL {
	return &config.SQL{
		PluginName: sqlite.PluginName,
		// The plugin puts the name in a URI as it is.
		DatabaseName: (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath(),
		ConnectAttributes: map[string]string{
			"mode":         "rwc",
			"busy_timeout": "10000",
			// A commit survives a killed process without waiting for the disk. A
			// power cut can undo the last few, but cannot damage the file.
			"journal_mode": "wal",
			"synchronous":  "normal",
		},
	}
}

// prepareStore creates the schema and the namespace if they are missing.
func prepareStore(store *config.SQL) error {
	db, err := sql.NewSQLAdminDB(sqlplugin.DbKindUnknown, store, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	if err := errors.Join(createSchema(db, store.DatabaseName), db.Close()); err != nil {
		return err
	}
	namespace, err := schema.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = timestamp.DurationPtr(retention)
	return schema.CreateNamespaces(store, namespace)
}

// createSchema uses one transaction, so that a first start that is killed leaves
// no half-made schema. The plugin runs every statement on the same connection.
func createSchema(db sqlplugin.AdminDB, name string) error {
	if tables, err := db.ListTables(name); err != nil || len(tables) > 0 {
		return err
	}
	if err := db.Exec("BEGIN"); err != nil {
		return err
	}
	if err := schema.SetupSchemaOnDB(db); err != nil {
		return errors.Join(err, db.Exec("ROLLBACK"))
	}
	return db.Exec("COMMIT")
}
