// Package permanent marks the failures that a retry cannot cure, where neither
// HubSpot nor a destination is the one to say so.
package permanent

import (
	"errors"
	"fmt"
)

// Error is the reason for a failure that would only happen again.
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats an Error. It wraps nothing.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// Is reports whether err is or wraps an Error.
func Is(err error) bool { return errors.As(err, new(Error)) }
