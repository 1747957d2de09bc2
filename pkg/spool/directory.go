package spool

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Open returns the top of the spool in the directory dir.
func Open(dir string) Folder { return Folder{store: directory(dir)} }

// directory is a store on this machine's disk, or on one that is mounted there.
type directory string

func (d directory) locate(name string) string {
	return filepath.Join(string(d), filepath.FromSlash(name))
}

func (d directory) read(name string) ([]byte, error) {
	data, err := os.ReadFile(d.locate(name))
	if errors.Is(err, fs.ErrNotExist) {
		err = ErrMissing
	}
	return data, err
}

func (d directory) write(name string, data []byte, replace bool) error {
	file, err := newDraft(d, path.Dir(name))
	if err != nil {
		return err
	}
	defer file.discard()
	_, err = file.Write(data)
	if err := errors.Join(err, file.finish()); err != nil {
		return err
	}
	if replace {
		return d.keep(file.Name(), name)
	}
	return os.Link(file.Name(), d.locate(name))
}

func (d directory) list(dir string) (names []string, err error) {
	entries, err := os.ReadDir(d.locate(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != draftSuffix {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (d directory) remove(name string) error { return os.RemoveAll(d.locate(name)) }

func (d directory) lock(ctx context.Context, name string) (func(), error) {
	if _, err := d.workdir(path.Dir(name)); err != nil {
		return nil, err
	}
	lock := flock.New(d.locate(name))
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = lock.Unlock() }, err
}

func (d directory) workdir(dir string) (string, error) {
	return d.locate(dir), os.MkdirAll(d.locate(dir), 0o700)
}

func (d directory) keep(local, name string) error { return os.Rename(local, d.locate(name)) }

func (d directory) fetch(name string) (string, func(), error) { return d.locate(name), func() {}, nil }

func (directory) remote() bool { return false }
func (directory) close() error { return nil }
