package table

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIdentifier(t *testing.T) {
	for name, want := range map[string]string{
		"first name-2__x":         "FIRST_NAME_2__X",
		"größe]; DROP 'x'":        "GRE_DROP_X",
		strings.Repeat("aé", 200): strings.Repeat("A", MaxNameLength),
	} {
		require.Equal(t, want, Identifier(name))
	}
}

func TestNamesEqualOnceShortenedGetSuffixes(t *testing.T) {
	long, taken := strings.Repeat("A", MaxNameLength), map[string]bool{}
	for range 12 {
		name := Unique(long, func(name string) bool { return taken[name] })
		require.Len(t, name, MaxNameLength)
		taken[name] = true
	}
	require.Len(t, taken, 12)
	require.True(t, taken[long] && taken[long[2:]+"_2"] && taken[long[3:]+"_12"])
}

func TestTooManyColumnsNameTheTableAndTheFix(t *testing.T) {
	wide := Table{ID: ID{Name: "WIDE"}, Columns: make([]Column, MaxColumns)}
	require.NoError(t, wide.CheckWidth())
	wide.Columns = append(wide.Columns, Column{})
	require.Regexp(t, "WIDE needs 1025 columns.*`properties`", wide.CheckWidth())
}

func TestSpreadsheetTextStaysText(t *testing.T) {
	for _, text := range []string{"", "a=b", "-12.5"} {
		require.Equal(t, text, SpreadsheetText(text))
	}
	for _, text := range []string{"=1+1", "@x", "\tx", "-1+A1", "-Infinity", "+0x1p2"} {
		require.Equal(t, "'"+text, SpreadsheetText(text))
	}
}
