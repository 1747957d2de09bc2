package diff

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
)

// Source is where a side's tables are: a Folder, a DuckDB or a Fabric.
type Source interface {
	fmt.Stringer
	// list names the tables. It is called first, and once.
	list(ctx context.Context, w *workspace) ([]string, error)
	// relation returns what a FROM clause reads a table by, with at least the
	// given columns, or all if none is given. It is good until the next call.
	relation(ctx context.Context, w *workspace, table string, columns ...string) (string, error)
}

// schema is a Source that has been listed.
type schema struct {
	Source
	// tables holds the names of those to compare, and synced what SYNC_LOG says of them, by folded name.
	tables map[string]string
	synced map[string]time.Time
}

func openSchema(ctx context.Context, w *workspace, source Source) (*schema, error) {
	names, err := source.list(ctx, w)
	if err != nil {
		return nil, err
	}
	s := &schema{Source: source, tables: map[string]string{}, synced: map[string]time.Time{}}
	for _, name := range names {
		switch other := s.tables[fold(name)]; {
		case fold(name) == syncLog:
			if err := s.readLog(ctx, w, name); err != nil {
				return nil, fmt.Errorf("read %s of %s: %s", name, source, explain(err))
			}
		case other != "":
			return nil, refuse("%s has both %s and %s, and names match in any letter case; rename one", source, other, name)
		case !bookkeeping.MatchString(name):
			s.tables[fold(name)] = name
		}
	}
	return s, nil
}

func (s *schema) readLog(ctx context.Context, w *workspace, name string) error {
	log, err := s.relation(ctx, w, name, "STEP", "TABLENAME", "READSTARTEDAT")
	if err != nil {
		return err
	}
	columns, err := describe(ctx, w, log)
	if err != nil || find(columns, "readstartedat") == nil { // another tool's table may have this name
		return err
	}
	var table string
	var at sql.NullTime
	return w.scan(ctx, "SELECT TABLENAME, max(READSTARTEDAT::TIMESTAMP) FROM "+log+" WHERE STEP = 'published' GROUP BY 1",
		[]any{&table, &at}, func() { s.synced[fold(table)] = at.Time })
}

// pickSchema finds a schema in any letter case, given the tables of each.
func pickSchema(source Source, name string, tables map[string][]string) (string, error) {
	if tables[name] != nil {
		return name, nil
	}
	known := slices.Sorted(maps.Keys(tables))
	if i := slices.IndexFunc(known, func(other string) bool { return fold(other) == fold(name) }); i >= 0 {
		return known[i], nil
	}
	return "", refuse("%s has no tables that can be read%s", source, suggest(name, known))
}

// suggest ends a message about a name that is not among the known ones.
func suggest(name string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	nearest, _ := config.Nearest(name, known)
	return fmt.Sprintf("; the nearest name is %s", nearest)
}
