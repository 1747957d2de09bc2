// Package sandbox runs both simulators, with a configuration that points at them.
package sandbox

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gofrs/flock"
	"github.com/joho/godotenv"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/sim/fabricsim"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
	"github.com/hubweave/hubweave/pkg/spool"
)

//go:embed hubweave.yaml
var template []byte

// Sandbox is a running pair of simulators.
type Sandbox struct {
	// File is the configuration file.
	File string
	// Variables is what the .env beside it holds.
	Variables map[string]string

	hubspot *hubspotsim.Running
	fabric  *fabricsim.Server
	lock    *flock.Flock
}

const portsFile = "ports.json"

type ports struct {
	HubSpot int             `json:"hubspot"`
	Fabric  fabricsim.Ports `json:"fabric"`
}

// Start runs the simulators and writes their addresses and credentials into dir.
// A destination that is not empty becomes that of the first sync.
func Start(dir, destination string) (*Sandbox, error) {
	s := &Sandbox{File: filepath.Join(dir, config.FileName)}
	data, env := filepath.Join(dir, ".hubweave", "sandbox"), filepath.Join(dir, ".env")
	if exists(s.File) || exists(env) {
		if !exists(data) {
			return nil, &config.Error{Cause: dir + " has a configuration that is not a sandbox's", Fix: "name a new folder with --dir"}
		}
	}
	if err := os.MkdirAll(data, 0o700); err != nil {
		return nil, err
	}
	s.lock = flock.New(filepath.Join(data, "lock"))
	if free, err := s.lock.TryLock(); !free {
		return nil, cmp.Or(err, errors.New("a sandbox is already running in "+dir))
	}
	// The same ports keep other files that point here working.
	used, _ := spool.Get[ports](spool.Open(data), portsFile)
	var err error
	if s.fabric, err = fabricsim.Start(fabricsim.Options{Dir: data, Ports: used.Fabric}); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	account := hubspotsim.Demo()
	account.Port = used.HubSpot
	if s.hubspot, err = hubspotsim.Start(account); err != nil {
		return nil, errors.Join(err, s.fabric.Close(), s.lock.Close())
	}
	if err := errors.Join(spool.Put(spool.Open(data), portsFile, ports{s.hubspot.Port, s.fabric.Ports}), s.writeVariables(env), s.writeConfig(destination)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// writeVariables keeps any that the user has added.
func (s *Sandbox) writeVariables(file string) error {
	s.Variables = map[string]string{
		"HUBSPOT_TOKEN":        s.hubspot.Token(),
		"FABRIC_TENANT_ID":     s.fabric.TenantID,
		"FABRIC_CLIENT_ID":     s.fabric.ClientID,
		"FABRIC_CLIENT_SECRET": s.fabric.ClientSecret,
	}
	all, err := godotenv.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		all, err = map[string]string{}, nil
	}
	if err != nil {
		return err
	}
	maps.Copy(all, s.Variables)
	text, err := godotenv.Marshal(all)
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(text+"\n"), 0o600)
}

// address matches a setting whose value is on loopback.
var address = regexp.MustCompile(`\b(base_url|server|login|api|onelake): +(?:https?://)?(?:localhost|127\.0\.0\.1):\d+`)

var firstDestination = regexp.MustCompile(`\bdestination: +(\w+)`)

// writeConfig changes only the addresses in a file that is there, as a port may have been taken.
func (s *Sandbox) writeConfig(destination string) error {
	text, err := os.ReadFile(s.File)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = template, nil
	}
	if err != nil {
		return err
	}
	if at := firstDestination.FindSubmatchIndex(text); at != nil && destination != "" {
		text = slices.Concat(text[:at[2]], []byte(destination), text[at[3]:])
	}
	addresses := map[string]string{"base_url": s.hubspot.URL, "server": s.fabric.Addr,
		"login": s.fabric.Endpoints.Login, "api": s.fabric.Endpoints.API, "onelake": s.fabric.Endpoints.OneLake}
	return os.WriteFile(s.File, address.ReplaceAllFunc(text, func(setting []byte) []byte {
		key, _, _ := bytes.Cut(setting, []byte(":"))
		return fmt.Appendf(nil, "%s: %s", key, addresses[string(key)])
	}), 0o600)
}

// Close stops both simulators.
func (s *Sandbox) Close() error {
	s.hubspot.Close()
	return errors.Join(s.fabric.Close(), s.lock.Close())
}
