package fabric

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"path"

	mssql "github.com/microsoft/go-mssqldb"
	"golang.org/x/sync/errgroup"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

// PathCopyInto is the load path through OneLake.
const PathCopyInto = "copy_into"

const filesAtOnce = 4

// Prepare makes the run's call to the REST API, and sees to the staging Lakehouse.
func (e *Engine) Prepare(ctx context.Context, runID string) error {
	_, err := e.locator.forRun(ctx, runID)
	return err
}

// Append loads parts into a staging table.
func (e *Engine) Append(ctx context.Context, conn *sql.Conn, s warehouse.Staging, parts []table.Part) (string, error) {
	err := e.copyParts(ctx, conn, s, parts)
	if err != nil {
		e.locator.forget(ctx, s.RunID)
	}
	return PathCopyInto, err
}

// copyParts uploads the parts, has the warehouse read them, and removes them.
func (e *Engine) copyParts(ctx context.Context, conn *sql.Conn, s warehouse.Staging, parts []table.Part) error {
	site, err := e.locator.forRun(ctx, s.RunID)
	if err != nil {
		return err
	}
	// A folder for each call, since files must not change under an earlier
	// attempt's statement, which may still be running.
	folder := path.Join(site.folder(s.Folder), rand.Text())
	files, err := e.upload(ctx, folder, parts)
	if err != nil {
		return err // the sweep takes what did arrive
	}
	statement := e.copyInto(s.Table, parts[0].Columns, files)
	err = warehouse.Retry(ctx, func() error {
		_, err := conn.ExecContext(ctx, statement)
		return warehouse.OnlyIfUndone(e.explainLoad(err))
	})
	if removing := e.lake.remove(ctx, folder); removing != nil && ctx.Err() == nil {
		e.logger.Warn("Uploaded files stay in OneLake until the run is cleaned up.", "error", removing)
	}
	return err
}

func (e *Engine) upload(ctx context.Context, folder string, parts []table.Part) ([]string, error) {
	files := make([]string, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	for i, part := range parts {
		files[i] = fmt.Sprintf("%s/part-%05d.parquet", folder, i)
		group.Go(func() error { return e.lake.upload(ctx, part.Path, files[i]) })
	}
	return files, group.Wait()
}

// explainLoad is Explain for statements whose errors may quote a record's value.
func (e *Engine) explainLoad(err error) error {
	if err == nil {
		return nil
	}
	err = e.Explain(err)
	var unknown mssql.Error
	if errors.As(err, &unknown) {
		return &warehouse.Fault{Message: fmt.Sprintf("%s (Fabric error %d)", warehouse.BeforeQuotes(unknown.Message), unknown.Number)}
	}
	return err
}

// RemoveFiles deletes a run's folder from the staging Lakehouse.
func (e *Engine) RemoveFiles(ctx context.Context, folder string) error {
	site, err := e.locator.existing(ctx)
	if err != nil || site.lakehouse == "" {
		return err
	}
	return e.lake.remove(ctx, site.folder(folder))
}
