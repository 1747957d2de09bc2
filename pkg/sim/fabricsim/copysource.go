package fabricsim

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/hubweave/hubweave/pkg/sim/fabricsim/tsql"
)

const (
	// globalOneLake is accepted in COPY INTO as another name of the emulator's.
	globalOneLake = "https://onelake.dfs.fabric.microsoft.com"
	// storageTokenLife is how long a REST call lets its principal use COPY INTO.
	storageTokenLife = 30 * 24 * time.Hour
)

// resolve finds the files behind a location of COPY INTO. Like Fabric, it
// gives the same error whether the URL or the principal is at fault.
func (s *Server) resolve(_ context.Context, clientID, location string) ([]tsql.File, error) {
	source, ok := s.copySource(location)
	if !ok || !s.hasStorageToken(clientID) {
		return nil, &tsql.Error{Number: 13840, Class: 16, Message: "Access token couldn't be fetched for storage path '" +
			location + "' as it's an unsupported URL or cause of a transient error."}
	}
	var files []tsql.File
	err := s.lake.walk(source.String(), true, func(name string, info fs.FileInfo) {
		if !info.IsDir() {
			files = append(files, tsql.File{
				URL:  strings.TrimSuffix(location, "/") + strings.TrimPrefix(name, source.String()),
				Path: filepath.Join(s.lake.root, name),
			})
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// copySource accepts a place in the Files of a Lakehouse, named by GUIDs.
func (s *Server) copySource(location string) (lakePath, bool) {
	u, err := url.Parse(location)
	if err != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, false
	}
	if host := u.Scheme + "://" + u.Host; host != s.Endpoints.OneLake && host != globalOneLake {
		return nil, false
	}
	p, it, refused := s.locate(strings.TrimSuffix(strings.TrimPrefix(u.Path, "/"), "/"))
	return p, refused == nil && it.Type == lakehouseType && len(p) > 2 && p[2] == "Files"
}

func (s *Server) hasStorageToken(clientID string) bool {
	s.mu.Lock()
	called, broken := s.lastRESTCall[clientID], s.switches.StorageTokenBroken
	s.mu.Unlock()
	return !broken && s.now().Sub(called) < storageTokenLife && !s.countDown(&s.switches.StorageTokenDelay)
}
