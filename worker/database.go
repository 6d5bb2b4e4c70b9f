package worker

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"
	"go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/fault"
)

const (
	retention     = 30 * 24 * time.Hour
	schemaName    = "forewarn"
	schemaVersion = sqlite.Version + "+" + sqlite.VisibilityVersion
	startAfresh   = "delete this folder: schedules and the list of past runs go with it, but no result or cached work"
)

func sqliteConfig(path string) *config.SQL {
	// The name becomes part of a URI, where a raw # would cut it and a drive letter follows a slash.
	name := url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return &config.SQL{
		PluginName: sqliteplugin.PluginName, DatabaseName: name.EscapedPath(), MaxConns: 1,
		ConnectAttributes: map[string]string{"mode": "rwc", "journal_mode": "wal", "synchronous": "normal", "busy_timeout": "10000"},
	}
}

// prepareDatabase makes the schema and the namespace if they are missing. The server itself
// neither checks nor migrates a SQLite schema.
func prepareDatabase(database *config.SQL, dir, namespace string) error {
	db, err := sql.NewSQLAdminDB(sqlplugin.DbKindUnknown, database, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // only drops a reference
	tables, err := db.ListTables(schemaName)
	if err == nil && len(tables) == 0 {
		err = createSchema(db)
	}
	if err != nil {
		return err
	}
	if found, err := db.ReadSchemaVersion(schemaName); err != nil {
		return err
	} else if found != schemaVersion {
		return fault.Place{File: dir}.Errorf("another release of forewarn made this database (schema %s, not %s). Use that release, or %s", found, schemaVersion, startAfresh)
	}
	settings, err := sqlite.NewNamespaceConfig(clusterName, namespace, false, nil)
	if err != nil {
		return err
	}
	settings.Detail.Config.Retention = durationpb.New(retention)
	return sqlite.CreateNamespaces(database, settings)
}

// createSchema is one transaction on the only connection, so a kill leaves all of it or nothing.
func createSchema(db sqlplugin.AdminDB) error {
	for _, step := range []func() error{
		func() error { return db.Exec("BEGIN") },
		func() error { return sqlite.SetupSchemaOnDB(db) },
		db.CreateSchemaVersionTables,
		func() error { return db.UpdateSchemaVersion(schemaName, schemaVersion, schemaVersion) },
		func() error { return db.Exec("COMMIT") },
	} {
		if err := step(); err != nil {
			_ = db.Exec("ROLLBACK") // SQLite may have done so already
			return err
		}
	}
	return nil
}

// The server passes SQLite's errors on as text only.
func isDiskFault(text string) bool {
	return strings.Contains(text, "database or disk is full") || strings.Contains(text, "disk I/O error")
}

func isDamage(text string) bool {
	return strings.Contains(text, "disk image is malformed") || strings.Contains(text, "file is not a database")
}

func explainDatabase(dir string, err error) error {
	switch text := err.Error(); {
	case blob.IsPermanent(err):
		return err
	case isDiskFault(text):
		return fmt.Errorf("%w, or failing: Temporal cannot write to %s. Free some space and run the same command again", blob.ErrDiskFull, dir)
	case isDamage(text):
		return fmt.Errorf("%s: Temporal's database is damaged. To go on, %s", dir, startAfresh)
	}
	return fmt.Errorf("the embedded Temporal server failed: %w", err)
}
