// Package embedded runs a Temporal server and its Web UI in this process, on a
// SQLite file. Neither has a login, so both listen on loopback only.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	_ "time/tzdata" // The server resolves the time zones of schedules.
)

// Namespace is the one namespace that the server has.
const Namespace = "default"

// Options configures Start.
type Options struct {
	// Dir holds the server's files and nothing else. It is created if need be.
	Dir string
	// UI starts the Web UI too.
	UI bool
	// Port and UIPort are preferences, 7233 and 8233 by default. A free port
	// stands in for one that is taken.
	Port, UIPort int
}

// Addresses says where a server listens.
type Addresses struct {
	// Frontend is the "host:port" for Temporal clients.
	Frontend string `json:"frontend"`
	// UI is the Web UI's URL, or empty if it is not running.
	UI string `json:"ui,omitempty"`
}

// NamespaceUI is the Web UI's page of the namespace, or empty.
func (a Addresses) NamespaceUI() string {
	if a.UI == "" {
		return ""
	}
	return a.UI + "/namespaces/" + Namespace
}

// Server is a running Temporal server.
type Server struct {
	Addresses

	// closers are in the order that their parts were started.
	closers  []func() error
	stopOnce sync.Once
	stopErr  error
}

// Start returns once the server accepts workflows; ctx bounds only that wait.
// It fails with a *LockedError if the folder is in use, and with a
// *VersionError if another version made it.
func Start(ctx context.Context, opts Options) (*Server, error) {
	s := &Server{}
	if err := s.start(ctx, opts); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, opts Options) error {
	dir, err := claim(ctx, opts.Dir)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, dir.release)
	if err := dir.checkStamp(); err != nil {
		return err
	}
	store := storeConfig(dir.path(databaseFile))
	if err := prepareStore(store); err != nil {
		return fmt.Errorf("open Temporal's database: %w; if it is damaged, move %s away to start afresh", err, dir.dir)
	}
	logger, err := newLogger(dir.path(logFile))
	if err != nil {
		return err
	}
	s.closers = append(s.closers, logger.close)
	if err := s.startServices(ctx, store, cmp.Or(opts.Port, 7233), logger); err != nil {
		return fmt.Errorf("start Temporal: %w; see %s", err, dir.path(logFile))
	}
	if opts.UI {
		if err := s.startUI(ctx, cmp.Or(opts.UIPort, 8233)); err != nil {
			return fmt.Errorf("start Temporal's Web UI: %w", err)
		}
	}
	return dir.writeJSON(addressFile, s.Addresses)
}

// Stop shuts the server down and frees its folder. Calling it again is harmless.
func (s *Server) Stop() error {
	s.stopOnce.Do(func() {
		for _, stop := range slices.Backward(s.closers) {
			s.stopErr = errors.Join(s.stopErr, stop())
		}
	})
	return s.stopErr
}
