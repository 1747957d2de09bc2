package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hubweave/hubweave/pkg/config"
)

const envName = ".env"

// EnvFile returns the path of the .env beside the file.
func (d Draft) EnvFile() string { return filepath.Join(filepath.Dir(d.File), envName) }

// Exists reports whether something is at the file's path.
func (d Draft) Exists() bool {
	_, err := os.Lstat(d.File)
	return err == nil
}

// Try writes the draft into a private folder, loads it from there, and removes
// the folder once use has returned. The environment wins over .env, so the
// secrets' variables have to be unset.
func (d Draft) Try(use func(*config.Config) error) (err error) {
	// Near the file, so that a folder that cannot be written shows early, and Write can rename.
	parent := filepath.Dir(d.File)
	for _, err := os.Stat(parent); errors.Is(err, fs.ErrNotExist) && parent != filepath.Dir(parent); _, err = os.Stat(parent) {
		parent = filepath.Dir(parent)
	}
	dir, err := os.MkdirTemp(parent, ".hubweave-init")
	if err != nil {
		return fmt.Errorf("cannot write in %s (%w); name another place with --config", parent, errors.Unwrap(err))
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	if err := d.render(dir); err != nil {
		return err
	}
	settings, err := config.Load(filepath.Join(dir, config.FileName))
	if err == nil {
		err = d.matches(settings)
	}
	if bad, ok := errors.AsType[*config.Error](err); ok {
		if filepath.Base(bad.File) == envName {
			return unwritable("a secret")
		}
		bad.File = "" // the user never sees that file
	}
	if err != nil {
		return err
	}
	return use(settings)
}

func (d Draft) render(dir string) error {
	env, err := config.ReadDotenv(d.EnvFile())
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := layout.Execute(&text, d); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, config.FileName), text.Bytes(), 0o644),
		os.WriteFile(filepath.Join(dir, envName), []byte(env.With(d.Secrets())), 0o600))
}

// matches proves that the free text has come back as it was typed.
func (d Draft) matches(settings *config.Config) error {
	if d.Token.Reveal() != "" {
		account, err := settings.HubSpot()
		if err != nil {
			return err
		}
		if account.Token.Reveal() != d.Token.Reveal() {
			return unwritable("the token")
		}
	}
	destination, err := settings.Destination("")
	switch got, want := destination.Fabric, d.Fabric; {
	case err != nil || want == nil:
		return err
	case got.ClientSecret.Reveal() != want.ClientSecret.Reveal():
		return unwritable("the client secret")
	case got.TenantID != want.TenantID || got.ClientID != want.ClientID || got.Warehouse != want.Warehouse:
		return unwritable("the tenant, client or warehouse")
	}
	return nil
}

func unwritable(what string) error {
	return &config.Error{Cause: what + " would not be read back as it was given", Fix: "give it without quotes or stray characters around it"}
}

// Write puts the file and .env in place, once they have been shown to load. It
// replaces an existing file only if overwrite is set.
func (d Draft) Write(overwrite bool) error {
	return d.Try(func(staged *config.Config) error {
		if d.Exists() && !overwrite {
			return d.ExistsError()
		}
		if err := os.MkdirAll(filepath.Dir(d.File), 0o755); err != nil {
			return err
		}
		if err := moveTo(filepath.Join(staged.Dir, envName), d.EnvFile()); err != nil {
			return err
		}
		return moveTo(staged.File, d.File)
	})
}

// ExistsError refuses to replace the file.
func (d Draft) ExistsError() error {
	return &config.Error{File: d.File, Cause: "the file exists", Fix: "replace it with --force, or name another with --config"}
}

// moveTo keeps a symbolic link, and replaces the file that it points to.
func moveTo(from, to string) error {
	if target, err := filepath.EvalSymlinks(to); err == nil {
		to = target
	}
	return os.Rename(from, to)
}
