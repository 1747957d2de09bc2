package oauth

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"filippo.io/age"

	"github.com/hubweave/hubweave/pkg/config"
)

// keyError keeps the path out, as people paste the key there.
func keyError(cause, fix string) error {
	return &config.Error{Path: "hubspot.oauth.key_file", Cause: cause, Fix: fix}
}

func withoutPath(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return err.Error()
}

// readKey reads a file such as age-keygen writes.
func readKey(path string) (*age.X25519Identity, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, keyError("cannot read the file: "+withoutPath(err), "copy it from where the login was made, or run `hubweave login`")
	}
	defer func() { _ = file.Close() }()
	if identities, err := age.ParseIdentities(file); err == nil { // its error can quote the file
		if key, ok := identities[0].(*age.X25519Identity); ok {
			return key, nil
		}
	}
	return nil, keyError("the file is not an X25519 age identity", "name a file that does not exist yet, and run `hubweave login`")
}

// ensureKey leaves a key at path that only its owner can read.
func ensureKey(path string) error {
	if err := createKey(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return keyError("cannot create the file: "+withoutPath(err), "choose a folder that you can write to")
	}
	if _, err := readKey(path); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return keyError("other users have access to the file", "run chmod 600 on it")
	}
	return nil
}

func createKey(path string) error {
	key, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, key)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path) // half a key would block the next login
	}
	return err
}
