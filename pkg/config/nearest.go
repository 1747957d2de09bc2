package config

import (
	"fmt"
	"slices"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that is most like name, and whether it is
// close enough to be what was meant.
func Nearest(name string, known []string) (nearest string, meant bool) {
	if len(known) == 0 {
		return "", false
	}
	distance := func(other string) int { return levenshtein.ComputeDistance(name, other) }
	nearest = slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	return nearest, distance(nearest) <= max(2, len(name)/3)
}

// Suggest is the fix for an unknown name: the nearest known one, or otherwise.
func Suggest(name string, known []string, otherwise string) string {
	if nearest, ok := Nearest(name, known); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return otherwise
}
