package layout

import (
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/table"
)

// A number is what math/big reads, and a plain one is refused only if its column cannot hold it.
func FuzzNumbers(f *testing.F) {
	for _, text := range []string{"42", " -.5", "1,234.50", "1.5E+7", "-0.00000000005", "9223372036854775808", "9999999999999999999999999999.99999999995", "1.-5", "0x10"} {
		f.Add(text)
	}
	plain := regexp.MustCompile(`^-?\d{1,100}(\.\d{1,100})?$`)
	tooLarge, _ := new(big.Rat).SetString("9999999999999999999999999999.99999999995")
	f.Fuzz(func(t *testing.T, text string) {
		decimal, isDecimal := Convert(table.Decimal, text)
		whole, isWhole := Convert(table.BigInt, text)
		if strings.TrimSpace(text) == "" || !isDecimal && !isWhole && !plain.MatchString(text) {
			require.Empty(t, decimal.kind+whole.kind, "both are NULL")
			return
		}
		want, ok := new(big.Rat).SetString(strings.ReplaceAll(strings.TrimSpace(text), ",", ""))
		require.True(t, ok)
		require.Equal(t, want.IsInt() && want.Num().IsInt64(), isWhole)
		if isWhole {
			require.Equal(t, want.Num().Int64(), whole.whole)
		}
		require.Equal(t, new(big.Rat).Abs(want).Cmp(tooLarge) < 0, isDecimal)
		if isDecimal {
			rounded, _ := new(big.Rat).SetString(want.FloatString(table.Places))
			require.Equal(t, rounded.String(), new(big.Rat).SetFrac(decimal.number.BigInt(), big.NewInt(1e10)).String())
		}
	})
}

// A time is one that a warehouse holds, and is the same after Parquet.
func FuzzTimes(f *testing.F) {
	for _, text := range []string{"2026-01-02T03:04:05.678+01:00", "2026-01-02", "1633996800000.0", "-1", "0001-01-01T00:00:00.001Z", "9999-12-31T23:30:00-01:00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, _ := Convert(table.Timestamp, text)
		if want, err := time.Parse(time.RFC3339, text); err == nil && want.Year() > 1 && want.Year() < 9999 {
			require.Equal(t, want.UTC(), v.at)
		}
		if v.kind == "" {
			return
		}
		require.True(t, v.at.Year() >= 1 && v.at.Year() <= 9999, v.at)
		require.Equal(t, v.at.Format("2006-01-02 15:04:05.999999"), landed(t, table.Timestamp, text))
		require.Equal(t, v.at.Format("2006-01-02 00:00:00"), landed(t, table.Date, text))
	})
}
