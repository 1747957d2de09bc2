package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hubweave/hubweave/pkg/table"
)

// draftSuffix marks what is still being written. No listing shows it.
const draftSuffix = ".draft"

// draft is a local file on its way into the spool. Only its owner can read it.
type draft struct{ *os.File }

func newDraft(in store, dir string) (draft, error) {
	local, err := in.workdir(dir)
	if err != nil {
		return draft{}, err
	}
	file, err := os.CreateTemp(local, "*"+draftSuffix)
	return draft{file}, err
}

func (d draft) finish() error { return errors.Join(d.Sync(), d.Close()) }

// discard may follow a move. What it cannot remove goes with its directory.
func (d draft) discard() {
	_ = d.Close()
	_ = os.Remove(d.Name())
}

// Desk makes a private local directory in which to write files for Keep.
func (f Folder) Desk() (dir string, discard func(), err error) {
	if dir, err = f.store.workdir(f.path); err == nil {
		dir, err = os.MkdirTemp(dir, "*"+draftSuffix)
	}
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// Keep moves a finished file from a Desk into the folder, and returns its name there.
func (f Folder) Keep(local string) (name string, err error) {
	name = filepath.Base(local)
	return name, f.store.keep(local, f.name(name))
}

// Fetch points a part that the folder holds at a local file, which holds until
// release is called. A part that is gone, or is not whole, is ErrMissing.
func (f Folder) Fetch(part *table.Part) (release func(), err error) {
	name := filepath.Base(part.Path)
	local, release, err := f.store.fetch(f.name(name))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", f.Locate(name), err)
	}
	info, err := os.Stat(local)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() < part.Bytes {
		err = ErrMissing
	}
	if err != nil {
		release()
		return nil, fmt.Errorf("read %s: %w", f.Locate(name), err)
	}
	part.Path = local
	return release, nil
}

// Probe fails unless this process can write a local file for the folder, and reach the folder.
func (f Folder) Probe() error {
	file, err := newDraft(f.store, f.path)
	if err != nil {
		return err
	}
	defer file.discard()
	if _, err := file.Write(make([]byte, 4096)); err != nil {
		return err
	}
	_, err = f.List()
	return err
}
