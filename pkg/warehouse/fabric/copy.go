package fabric

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/hubweave/hubweave/pkg/table"
	"github.com/hubweave/hubweave/pkg/warehouse"
)

const filesAtOnce = 4

// closes marks a failure of the REST API or of OneLake that the SQL connection does not share.
func closes(err error) error {
	var fault *warehouse.Fault
	if errors.As(err, &fault) && !errors.Is(err, errEveryPath) {
		return closedPath{error: err}
	}
	return err
}

// copyParts uploads the parts, has the warehouse read them, and removes them.
func (e *Engine) copyParts(ctx context.Context, conn *sql.Conn, s warehouse.Staging, parts []table.Part) (err error) {
	site, err := e.locator.forRun(ctx, s.RunID)
	if err != nil {
		return closes(err)
	}
	defer func() {
		if err != nil {
			e.locator.forget(ctx, s.RunID)
		}
	}()
	// A folder for each call, since files must not change under an earlier
	// attempt's statement, which may still be running.
	folder := path.Join(site.folder(s.Folder), rand.Text())
	files, err := e.upload(ctx, folder, parts)
	if err != nil {
		return closes(err) // the sweep takes what did arrive
	}
	err = e.copyFiles(ctx, conn, e.copyInto(s.Table, parts[0].Columns, files))
	if removing := e.lake.remove(ctx, folder); removing != nil && ctx.Err() == nil {
		e.logger.Warn("Uploaded files stay in OneLake until the run is cleaned up.", "error", removing)
	}
	return err
}

// copyFiles waits for the storage token. Other faults go to the caller, since
// they may have ended the connection.
func (e *Engine) copyFiles(ctx context.Context, conn *sql.Conn, statement string) error {
	var other error
	err := warehouse.Retry(ctx, func() error {
		_, err := conn.ExecContext(ctx, statement)
		if err = e.explainLoad(err); errors.Is(err, errNoStorage) {
			return err
		}
		other = err
		return nil
	})
	switch {
	case err != nil:
		return closes(err)
	case errors.Is(other, errUnknown): // a statement that fails adds no row
		return closedPath{error: other}
	}
	return other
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

// RemoveFiles deletes a run's folder from the staging Lakehouse. A tenant that
// keeps this identity out of OneLake does not hold up the rest of a sweep.
func (e *Engine) RemoveFiles(ctx context.Context, folder string) error {
	site, err := e.locator.existing(ctx)
	if err == nil && site.lakehouse != "" {
		err = e.lake.remove(ctx, site.folder(folder))
	}
	if !errors.Is(err, errEveryPath) && (warehouse.Permanent(err) || errors.Is(err, errUnreachable)) {
		e.logger.Info("Cannot look for leftover uploads in the staging Lakehouse.", "folder", folder, "reason", err)
		return nil
	}
	return err
}
