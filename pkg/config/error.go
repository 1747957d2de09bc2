package config

import (
	"strconv"
	"strings"
)

// Error is a fault in the configuration. It never quotes a secret.
type Error struct {
	// File is empty when there is no configuration file.
	File string
	// Line counts from 1, and is 0 when no one line is at fault.
	Line int
	// Path is the key at fault, such as "syncs.crm.frequency", if there is one.
	Path  string
	Cause string
	Fix   string

	err error
}

// Error returns "file:line: path: cause; fix", without the parts that are unknown.
func (e *Error) Error() string {
	var parts []string
	switch {
	case e.File != "" && e.Line > 0:
		parts = append(parts, e.File+":"+strconv.Itoa(e.Line))
	case e.File != "":
		parts = append(parts, e.File)
	}
	if e.Path != "" {
		parts = append(parts, e.Path)
	}
	return strings.Join(append(parts, strings.TrimSuffix(e.Cause+"; "+e.Fix, "; ")), ": ")
}

// Unwrap returns fs.ErrNotExist if the configuration file itself is missing.
func (e *Error) Unwrap() error { return e.err }
