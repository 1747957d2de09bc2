package table

import (
	"strconv"
	"strings"
)

// Identifier turns a HubSpot name into a table or column name: upper case,
// with spaces and hyphens as underscores, other symbols dropped, and at most
// MaxNameLength characters.
func Identifier(name string) string {
	id := strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z':
			return r - 'a' + 'A'
		case r >= 'A' && r <= 'Z', r >= '0' && r <= '9', r == '_':
			return r
		case r == ' ', r == '-':
			return '_'
		}
		return -1
	}, name)
	return id[:min(len(id), MaxNameLength)]
}

// Unique returns name if it is free, and otherwise name with the lowest free
// suffix from _2 up, shortened to make room for it.
func Unique(name string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		suffix := "_" + strconv.Itoa(n)
		candidate = name[:min(len(name), MaxNameLength-len(suffix))] + suffix
	}
	return candidate
}
