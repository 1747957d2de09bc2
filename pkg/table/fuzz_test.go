package table

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Names follow the documented rule, and stay valid and distinct when they collide.
func FuzzNames(f *testing.F) {
	f.Add("first name-2__x", uint8(1))
	f.Add("ſıé\xff]\"; --", uint8(2))
	f.Add(strings.Repeat("a", 126)+"_2x", uint8(11))
	dropped := regexp.MustCompile(`[^\w -]`)
	f.Fuzz(func(t *testing.T, name string, repeats uint8) {
		id := Identifier(name)
		want := strings.ToUpper(strings.NewReplacer(" ", "_", "-", "_").Replace(dropped.ReplaceAllString(name, "")))
		require.Equal(t, want[:min(len(want), MaxNameLength)], id)

		taken := map[string]bool{}
		for i := range repeats {
			unique := Unique(id, func(name string) bool { return taken[name] })
			require.False(t, taken[unique])
			require.Equal(t, i == 0, unique == id)
			require.Equal(t, unique, Identifier(unique))
			taken[unique] = true
		}
	})
}
