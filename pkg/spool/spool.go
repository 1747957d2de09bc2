// Package spool holds the files that pass between activities, and what outlives
// a run, in a directory or in Azure storage.
package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// format is the version of every document in the spool.
const format = 1

var (
	// ErrNewerFormat reports a document that a later release wrote.
	ErrNewerFormat = errors.New("it was written by a newer hubweave; upgrade this one")
	// ErrMissing reports a file that the spool does not have. It is an fs.ErrNotExist.
	ErrMissing = fmt.Errorf("%w in the spool", fs.ErrNotExist)
	// ErrDamaged reports a document that cannot be decoded.
	ErrDamaged = errors.New("it is damaged")
)

// store is where a spool's files are. A name is a path from its top, with
// slashes. A file appears whole or not at all.
type store interface {
	read(name string) ([]byte, error)
	// write fails with fs.ErrExist if the name is taken and replace is not set.
	write(name string, data []byte, replace bool) error
	list(dir string) ([]string, error)
	remove(name string) error
	lock(ctx context.Context, name string) (unlock func(), err error)
	locate(name string) string

	// workdir returns a local directory for files on their way into dir.
	workdir(dir string) (string, error)
	// keep moves a file from there into the store.
	keep(local, name string) error
	// fetch returns a local path of a file, which holds until release is called.
	fetch(name string) (local string, release func(), err error)
	// remote says that each look costs a request.
	remote() bool
	close() error
}

// Folder is a place in the spool. It comes into being with its first file.
type Folder struct {
	store store
	path  string
}

// In returns a folder below f.
func (f Folder) In(names ...string) Folder { return Folder{f.store, f.name(path.Join(names...))} }

// Runs is the folder that has a folder for each of a sync's unfinished runs.
func (f Folder) Runs(sync string) Folder { return f.In("runs", sync) }

// State is the folder of what outlives a run.
func (f Folder) State() Folder { return f.In("state") }

func (f Folder) name(file string) string { return path.Join(f.path, file) }

// Locate returns the path or URL of a file, for people to read.
func (f Folder) Locate(name string) string { return f.store.locate(f.name(name)) }

// List names what is directly in the folder, in order.
func (f Folder) List() ([]string, error) { return f.store.list(f.path) }

// Remove deletes a file, or a folder with all that is in it.
func (f Folder) Remove(name string) error { return f.store.remove(f.name(name)) }

// Lock waits until no other process holds the lock of this name. One that dies lets go of it.
func (f Folder) Lock(ctx context.Context, name string) (unlock func(), err error) {
	if unlock, err = f.store.lock(ctx, f.name(name)); err != nil {
		return nil, fmt.Errorf("lock %s: %w", f.Locate(name), err)
	}
	return unlock, nil
}

// Close removes this process's local copies of the whole spool's files.
func (f Folder) Close() error { return f.store.close() }

type document[T any] struct {
	Format int `json:"format"`
	Body   T   `json:"body"`
}

// Get reads a document. The error for a missing one is ErrMissing.
func Get[T any](f Folder, name string) (body T, err error) {
	data, err := f.store.read(f.name(name))
	if err == nil {
		body, err = decode[T](data)
	}
	if err != nil {
		return body, fmt.Errorf("read %s: %w", f.Locate(name), err)
	}
	return body, nil
}

func decode[T any](data []byte) (body T, err error) {
	var doc document[jsontext.Value]
	if err = json.Unmarshal(data, &doc); err == nil && doc.Format > format {
		return body, ErrNewerFormat
	}
	if err == nil {
		err = json.Unmarshal(doc.Body, &body)
	}
	if err != nil {
		return body, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return body, nil
}

// Put writes a document, in place of any earlier one.
func Put[T any](f Folder, name string, body T) error { return write(f, name, body, true) }

// Add writes a new document. Of several writers of one name, all but the first
// get fs.ErrExist.
func Add[T any](f Folder, name string, body T) error { return write(f, name, body, false) }

func write[T any](f Folder, name string, body T, replace bool) error {
	data, err := json.Marshal(document[T]{format, body})
	if err == nil {
		err = f.store.write(f.name(name), data, replace)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", f.Locate(name), err)
	}
	return nil
}
