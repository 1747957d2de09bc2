// Package spool keeps what passes between activities, and what outlives a run.
//
//	runs/<sync>/<run>/plan.json
//	runs/<sync>/<run>/<source>/000001.json, ...   the source's manifest
//	runs/<sync>/<run>/<source>/<random>.parquet   its parts
//	state/...
//
// A file exists under its name only once it is complete and on disk.
package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// format is the version of every document in the spool.
const format = 1

// ErrNewerFormat reports a document that a later release wrote.
var ErrNewerFormat = errors.New("it was written by a newer hubweave; upgrade this one")

// Folder is a place in the spool. It comes into being with its first file.
type Folder struct {
	root string
	path string
}

// Open returns the top of the spool in the directory dir.
func Open(dir string) Folder { return Folder{root: dir} }

// In returns a folder below f.
func (f Folder) In(names ...string) Folder {
	return Folder{f.root, path.Join(f.path, path.Join(names...))}
}

// Runs is the folder that has a folder for each of a sync's unfinished runs.
func (f Folder) Runs(sync string) Folder { return f.In("runs", sync) }

// State is the folder of what outlives a run.
func (f Folder) State() Folder { return f.In("state") }

// Local returns the path of a file on this machine's disk.
func (f Folder) Local(name string) string {
	return filepath.Join(f.root, filepath.FromSlash(f.path), name)
}

type document[T any] struct {
	Format int `json:"format"`
	Body   T   `json:"body"`
}

// Get reads a document. The error for a missing one is fs.ErrNotExist.
func Get[T any](f Folder, name string) (T, error) {
	var body T
	data, err := os.ReadFile(f.Local(name))
	if err != nil {
		return body, err
	}
	var doc document[jsontext.Value]
	if err = json.Unmarshal(data, &doc); err == nil && doc.Format > format {
		err = ErrNewerFormat
	}
	if err == nil {
		err = json.Unmarshal(doc.Body, &body)
	}
	if err != nil {
		return body, fmt.Errorf("read %s: %w", f.Local(name), err)
	}
	return body, nil
}

// Put writes a document, in place of any earlier one.
func Put[T any](f Folder, name string, body T) error { return write(f, name, body, os.Rename) }

// Add writes a new document. Of several writers of one name, all but the first
// get fs.ErrExist.
func Add[T any](f Folder, name string, body T) error { return write(f, name, body, os.Link) }

func write[T any](f Folder, name string, body T, place func(from, to string) error) error {
	d, err := f.draft()
	if err != nil {
		return err
	}
	defer d.discard()
	if err := json.MarshalWrite(d, document[T]{format, body}); err != nil {
		return err
	}
	return d.keep(f.Local(name), place)
}

// List names what is directly in the folder, in order.
func (f Folder) List() ([]string, error) {
	entries, err := os.ReadDir(f.Local(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != draftSuffix {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Remove deletes a file, or a folder with all that is in it.
func (f Folder) Remove(name string) error { return os.RemoveAll(f.Local(name)) }

const draftSuffix = ".draft"

// draft is a file that is still being written. Only its owner can read it.
type draft struct{ *os.File }

func (f Folder) draft() (draft, error) {
	if err := os.MkdirAll(f.Local(""), 0o700); err != nil {
		return draft{}, err
	}
	file, err := os.CreateTemp(f.Local(""), "*"+draftSuffix)
	return draft{file}, err
}

func (d draft) keep(to string, place func(from, to string) error) error {
	if err := errors.Join(d.Sync(), d.Close()); err != nil {
		return err
	}
	return place(d.Name(), to)
}

// discard may follow keep. What it cannot remove goes with its folder.
func (d draft) discard() {
	_ = d.Close()
	_ = os.Remove(d.Name())
}
