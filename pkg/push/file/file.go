// Package file reads the files that are pushed, with DuckDB.
package file

import (
	"context"
	"errors"

	"github.com/hubweave/hubweave/pkg/push"
)

// Read implements push.FileReader.
func Read(ctx context.Context, file string, expected []string, out string) (push.Source, error) {
	return push.Source{}, errors.ErrUnsupported
}
