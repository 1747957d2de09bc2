package diff

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hubweave/hubweave/pkg/duck"
)

// Folder is a folder with a Parquet file, or a sub-folder of them, for each table. It is read in place.
type Folder struct {
	Path string
	// files holds each table's, relative to Path.
	files map[string][]string
}

var parquetSuffix = regexp.MustCompile(`(?i)(\.(snappy|gz|gzip|zstd))?\.parquet$`)

func (f *Folder) String() string { return f.Path }

func (f *Folder) list(context.Context, *workspace) ([]string, error) {
	f.files = map[string][]string{}
	err := fs.WalkDir(os.DirFS(f.Path), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("read %s: %w", f, err)
		}
		table, _, nested := strings.Cut(path, "/")
		// Writers keep their checksums and unfinished files under such names.
		hidden := path != "." && entry.Name()[0] == '.' || nested && entry.Name()[0] == '_'
		switch {
		case entry.Name() == "_delta_log":
			return refuse("%s is a Delta table, whose files include rows that were removed; export it as plain Parquet", filepath.Join(f.Path, filepath.Dir(path)))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && parquetSuffix.MatchString(path):
			table = parquetSuffix.ReplaceAllString(table, "")
			f.files[table] = append(f.files[table], path)
		}
		return nil
	})
	if err == nil && len(f.files) == 0 {
		err = refuse("%s has no .parquet files; give a folder with a file or a sub-folder for each table", f)
	}
	return slices.Sorted(maps.Keys(f.files)), err
}

func (f *Folder) relation(_ context.Context, _ *workspace, table string, _ ...string) (string, error) {
	root, err := filepath.Abs(f.Path)
	paths := each(f.files[table], func(file string) string { return duck.Pattern(filepath.Join(root, file)) })
	partitioned := strings.Contains(filepath.Dir(f.files[table][0]), "=")
	return fmt.Sprintf("read_parquet([%s], union_by_name = true, hive_partitioning = %t)", commas(paths), partitioned), err
}
