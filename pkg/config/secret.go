package config

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
)

const redacted = "[redacted]"

// Secret is a credential that does not print, log or marshal its value.
type Secret struct {
	// fmt skips Format for a value in an unexported field; through a pointer
	// it then shows only an address.
	value *string
}

// NewSecret wraps value, less the white space around it.
func NewSecret(value string) Secret {
	value = strings.TrimSpace(value)
	return Secret{value: &value}
}

// Reveal returns the credential itself.
func (s Secret) Reveal() string {
	if s.value == nil {
		return ""
	}
	return *s.value
}

// Format prints a placeholder under every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// LogValue logs a placeholder.
func (Secret) LogValue() slog.Value { return slog.StringValue(redacted) }

// MarshalText always fails, which keeps a Secret out of JSON and so out of
// workflow histories.
func (Secret) MarshalText() ([]byte, error) {
	return nil, errors.New("a secret cannot be marshalled")
}
