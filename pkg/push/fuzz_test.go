package push

import (
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A number keeps its exact value, in one spelling, whichever mark it is written with.
func FuzzNumber(f *testing.F) {
	for _, text := range []string{"00123", "-0.0", "1.5E+3", "(1,200.50)", "7-", "−1’000", "1,23", "0x10", "9007199254740993.0"} {
		f.Add(text)
	}
	plain := regexp.MustCompile(`^[-+]?\d{1,60}(\.\d{1,60})?([eE][-+]?\d{1,2})?$`)
	canonical := regexp.MustCompile(`^(0|-?([1-9]\d*|(0|[1-9]\d*)\.\d*[1-9]))$`)
	swapMarks := strings.NewReplacer(".", ",", ",", ".")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := readNumber(text, ".")
		mirrored, _ := readNumber(swapMarks.Replace(text), ",")
		require.Equal(t, got, mirrored)
		if err != nil {
			require.NotRegexp(t, plain, text)
			return
		}
		require.Regexp(t, canonical, got)
		bare := strings.NewReplacer("(", "-", ")", "", "−", "-", ",", "", " ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "").Replace(text)
		if digits, negative := strings.CutSuffix(bare, "-"); negative {
			bare = "-" + digits
		}
		want, ok := new(big.Rat).SetString(bare)
		require.True(t, ok, bare)
		value, _ := new(big.Rat).SetString(got)
		require.Equal(t, want.String(), value.String())
		if id, err := readID(text); err == nil {
			require.Equal(t, got, id)
		}
	})
}

// A time agrees with RFC 3339, and reads the same again in each documented spelling.
func FuzzTime(f *testing.F) {
	for _, text := range []string{"2026-04-03T12:00:00.5+01:00", "03.04.2026 23:30", "Apr 3, 2026, 3:04 pm", "3/4/68", "20260403", "1775217600.25", "-17751744000", "2026-02-30", "9999-12-31T23:30:00-01:00"} {
		f.Add(text)
	}
	zone := time.FixedZone("", -5*60*60)
	f.Fuzz(func(t *testing.T, text string) {
		at, err := readTime(text, "dmy", zone)
		if want, refused := time.Parse(time.RFC3339, text); refused == nil && want.Year() > 1 && want.Year() < 9999 {
			require.True(t, want.Equal(at), at)
		}
		if err != nil {
			require.ErrorIs(t, err, errDate)
			return
		}
		at = at.UTC().Truncate(time.Second)
		for layout, order := range map[string]string{
			"2006-01-02T15:04:05.000Z": "", "2 Jan 2006 15:04:05": "", "02.01.2006 15:04:05": "dmy", "1/2/2006 3:04:05 PM": "mdy",
		} {
			again, err := readTime(at.Format(layout), order, time.UTC)
			require.NoError(t, err, at.Format(layout))
			require.True(t, at.Equal(again), "%v became %v", at, again)
		}
	})
}
