package fabricsim

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

var errPathConflict = &refusal{http.StatusConflict, "PathConflict", "The path, or an element of it, exists with another resource type."}

// lake keeps OneLake's files on disk. Appended data waits in a file of its own
// until it is flushed, so that nothing can read it before.
type lake struct {
	root, scratch string

	mu      sync.Mutex
	pending map[string]map[int64]chunk // by path, then position
}

type chunk struct {
	file string
	size int64
}

func openLake(dir string) (*lake, error) {
	l := &lake{
		root:    filepath.Join(dir, "onelake"),
		scratch: filepath.Join(dir, "unflushed"),
		pending: map[string]map[int64]chunk{},
	}
	if err := os.RemoveAll(l.scratch); err != nil {
		return nil, err
	}
	return l, os.MkdirAll(l.scratch, 0o750)
}

func (l *lake) file(p lakePath) string { return filepath.Join(l.root, filepath.Join(p...)) }

func (l *lake) stat(p lakePath) (fs.FileInfo, error) {
	info, err := os.Stat(l.file(p))
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fs.ErrNotExist
	}
	return info, err
}

// size returns how much of the file p has been flushed.
func (l *lake) size(p lakePath) (int64, error) {
	info, err := l.stat(p)
	if err != nil {
		return 0, err
	}
	if info.IsDir() {
		return 0, errPathConflict
	}
	return info.Size(), nil
}

func (l *lake) makeFolder(p lakePath) error {
	err := os.MkdirAll(l.file(p), 0o750)
	if errors.Is(err, syscall.ENOTDIR) {
		return errPathConflict
	}
	return err
}

func (l *lake) create(p lakePath, overwrite bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch _, err := l.size(p); {
	case err == nil && !overwrite:
		return &refusal{http.StatusConflict, "PathAlreadyExists", "The specified path already exists."}
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := l.makeFolder(p[:len(p)-1]); err != nil {
		return err
	}
	return errors.Join(l.discard(p), os.WriteFile(l.file(p), nil, 0o600))
}

func (l *lake) append(p lakePath, position int64, data io.Reader) error {
	f, err := os.CreateTemp(l.scratch, "")
	if err != nil {
		return err
	}
	size, err := io.Copy(f, data)
	if err = errors.Join(err, f.Close()); err == nil {
		err = l.hold(p, position, chunk{f.Name(), size})
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// hold keeps c for the next flush, in place of any chunk at the same position.
func (l *lake) hold(p lakePath, position int64, c chunk) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	flushed, err := l.size(p)
	if err != nil {
		return err
	}
	if position < flushed {
		return errLakeParameter
	}
	chunks := l.pending[p.String()]
	if chunks == nil {
		chunks = map[int64]chunk{}
		l.pending[p.String()] = chunks
	}
	if earlier, ok := chunks[position]; ok {
		if err := os.Remove(earlier.file); err != nil {
			return err
		}
	}
	chunks[position] = c
	return nil
}

// flush grows the file to size from chunks that must leave no gap.
func (l *lake) flush(p lakePath, size int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	end, err := l.size(p)
	if err != nil {
		return err
	}
	var run []chunk
	for chunks := l.pending[p.String()]; end < size && chunks[end].size > 0; end += chunks[end].size {
		run = append(run, chunks[end])
	}
	if end != size {
		return &refusal{http.StatusBadRequest, "InvalidFlushPosition", "The uploaded data is not contiguous, or does not end at the position."}
	}
	f, err := os.OpenFile(l.file(p), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	for _, c := range run {
		err = errors.Join(err, c.copyTo(f))
	}
	return errors.Join(err, f.Close(), l.discard(p))
}

func (c chunk) copyTo(w io.Writer) error {
	f, err := os.Open(c.file)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, f)
	return errors.Join(err, f.Close())
}

// discard forgets the unflushed data at and below p. The caller holds l.mu.
func (l *lake) discard(p lakePath) (err error) {
	for name, chunks := range l.pending {
		if !strings.HasPrefix(name+"/", p.String()+"/") {
			continue
		}
		for _, c := range chunks {
			err = errors.Join(err, os.Remove(c.file))
		}
		delete(l.pending, name)
	}
	return err
}

func (l *lake) remove(p lakePath, recursive bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, err := l.stat(p)
	if err != nil {
		return err
	}
	if info.IsDir() && !recursive {
		entries, err := os.ReadDir(l.file(p))
		if err != nil {
			return err
		}
		if len(entries) > 0 {
			return &refusal{http.StatusConflict, "DirectoryNotEmpty", "The recursive parameter must be true to delete a directory that is not empty."}
		}
	}
	return errors.Join(l.discard(p), os.RemoveAll(l.file(p)))
}

// walk visits what lies in a folder, naming each entry from the lake's root.
func (l *lake) walk(folder string, recursive bool, visit func(name string, info fs.FileInfo)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return fs.WalkDir(os.DirFS(l.root), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == folder && entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		visit(name, info)
		if entry.IsDir() && !recursive {
			return fs.SkipDir
		}
		return nil
	})
}
