package spool

import (
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

const scratchPattern, scratchLock = "hubweave-scratch-*", "lock"

// scratch is a process's private directory for files on their way to and from
// Azure. It is locked while the process lives, so the next one can tell what a killed one has left.
type scratch struct {
	parent string

	mu   sync.Mutex
	dir  string
	held *flock.Flock
}

func (s *scratch) workdir(string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir != "" {
		return s.dir, os.MkdirAll(s.dir, 0o700) // a cleaner of temporary files may have been there
	}
	if err := os.MkdirAll(s.parent, 0o700); err != nil {
		return "", err
	}
	s.sweep()
	dir, err := os.MkdirTemp(s.parent, scratchPattern)
	if err != nil {
		return "", err
	}
	s.dir, s.held = dir, flock.New(filepath.Join(dir, scratchLock))
	return dir, s.held.Lock()
}

func (s *scratch) sweep() {
	others, _ := filepath.Glob(filepath.Join(s.parent, scratchPattern))
	for _, dir := range others {
		lock := flock.New(filepath.Join(dir, scratchLock), flock.SetFlag(os.O_RDONLY))
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = os.RemoveAll(dir) // the next process tries again
		}
		_ = lock.Close()
	}
}

func (s *scratch) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		return nil
	}
	return errors.Join(os.RemoveAll(s.dir), s.held.Close())
}
