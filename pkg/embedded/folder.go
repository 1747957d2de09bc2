package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/server/common/headers"
)

const (
	lockFile     = "lock"
	stampFile    = "version.json"
	addressFile  = "addresses.json"
	databaseFile = "temporal.db"
	logFile      = "temporal.log"

	// folderFormat covers the names and contents of the files above.
	folderFormat = 1
)

// LockedError reports that another server is using the folder. Find gives its addresses.
type LockedError struct {
	Dir string
}

func (e *LockedError) Error() string {
	return fmt.Sprintf("another hubweave process is using %s; wait for it to finish, or stop it", e.Dir)
}

// VersionError reports a folder that this build cannot safely open, as nothing
// migrates Temporal's SQLite schema.
type VersionError struct {
	Dir string
	// Found describes what made the folder.
	Found string
}

func (e *VersionError) Error() string {
	return fmt.Sprintf("%s was made by %s, and this build has %s; use the hubweave release that made it, "+
		"or move the folder away to start afresh, which drops unfinished runs and Temporal's history but no table",
		e.Dir, e.Found, currentStamp)
}

type stamp struct {
	Format int    `json:"format"`
	Server string `json:"server"`
}

var currentStamp = stamp{Format: folderFormat, Server: headers.ServerVersion}

func (s stamp) String() string { return fmt.Sprintf("Temporal %s (format %d)", s.Server, s.Format) }

// folder is the server's state on disk.
type folder struct {
	dir  string
	lock *flock.Flock
}

func newFolder(dir string) folder {
	return folder{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

// Find returns the addresses of the server that is running in dir. It reports
// false if there is none, or if it is still starting.
func Find(dir string) (Addresses, bool, error) {
	f := newFolder(dir)
	var addresses Addresses
	free, err := f.lock.TryRLock()
	switch {
	case free: // Any addresses are those of a server that was killed.
		return addresses, false, f.lock.Unlock()
	case err == nil:
		err = f.readJSON(addressFile, &addresses)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return addresses, false, nil
	}
	return addresses, err == nil, err
}

// claim creates dir, locks it and makes it private.
func claim(ctx context.Context, dir string) (folder, error) {
	if dir == "" {
		return folder{}, errors.New("the embedded Temporal server needs a folder")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return folder{}, fmt.Errorf("create Temporal's folder: %w", err)
	}
	f := newFolder(dir)
	// Find holds the lock for a moment, so one refusal proves nothing.
	wait, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	if _, err := f.lock.TryLockContext(wait, 10*time.Millisecond); err != nil {
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return folder{}, &LockedError{Dir: dir}
		}
		return folder{}, fmt.Errorf("lock Temporal's folder: %w", err)
	}
	if err := errors.Join(os.RemoveAll(f.path(addressFile)), os.Chmod(dir, 0o700)); err != nil {
		return folder{}, errors.Join(err, f.lock.Unlock())
	}
	return f, nil
}

func (f folder) release() error {
	return errors.Join(os.RemoveAll(f.path(addressFile)), f.lock.Unlock())
}

// checkStamp stamps a folder that has no database yet, and checks any other.
func (f folder) checkStamp() error {
	if _, err := os.Stat(f.path(databaseFile)); errors.Is(err, fs.ErrNotExist) {
		return f.writeJSON(stampFile, currentStamp)
	}
	var found stamp
	if err := f.readJSON(stampFile, &found); err != nil {
		return &VersionError{Dir: f.dir, Found: fmt.Sprintf("an unknown version (%v)", err)}
	}
	if found != currentStamp {
		return &VersionError{Dir: f.dir, Found: found.String()}
	}
	return nil
}

func (f folder) readJSON(name string, value any) error {
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// writeJSON replaces a file in one step, so that no reader sees half of it.
func (f folder) writeJSON(name string, value any) error {
	temp, err := os.OpenFile(f.path(name+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(temp).Encode(value), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), f.path(name))
}
