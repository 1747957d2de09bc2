package layout

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/table"
)

const unfit = "<nil> unfit"

// landed converts text, and reads it back from Parquet.
func landed(t *testing.T, kind table.Type, text string) (got string) {
	file, err := os.Create(filepath.Join(t.TempDir(), "part"))
	require.NoError(t, err)
	w := table.NewWriter(table.Table{Columns: []table.Column{{Name: "V", Type: kind}}}, file)
	value, ok := Convert(kind, text)
	value.Write(w)
	w.EndRow()
	part, err := w.Close()
	require.NoError(t, errors.Join(err, file.Close()))
	part.Path = file.Name()
	require.NoError(t, table.ReadRows(part, func(row []any) error {
		got = strings.TrimSuffix(fmt.Sprint(row[0]), " +0000 UTC")
		return nil
	}))
	if !ok {
		got += " unfit"
	}
	return got
}

func TestEverySpellingConverts(t *testing.T) {
	for kind, cases := range map[table.Type]map[string]string{
		table.Decimal: {
			"42": "42.0000000000", "-0.5": "-0.5000000000", ".5": "0.5000000000", " 007 ": "7.0000000000", "010": "10.0000000000",
			"1,234.50": "1234.5000000000", "1.5E+7": "15000000.0000000000", "1e-999": "0.0000000000", "-9223372036854775808": "-9223372036854775808.0000000000",
			"0.200000000000000011102230246251565404236316680908203125": "0.2000000000", "-0.00000000005": "-0.0000000001",
			"9999999999999999999999999999.9999999999": "9999999999999999999999999999.9999999999", "9999999999999999999999999999.99999999995": unfit,
			"1,5": unfit, "0,125": unfit, "1;2;3": unfit, "n/a": unfit, "1/2": unfit, "0x10": unfit, "NaN": unfit, "-": unfit, ".": unfit, "1e999": unfit, "1.-5": unfit,
			"": "<nil>",
		},
		table.BigInt: {"67340.0": "67340", "0": "0", "9007199254740993": "9007199254740993", "1.5": unfit, "1;2": unfit, "9223372036854775808": unfit},
		table.Bool:   {"true": "true", "True": "true", "Yes": "true", "No": "false", "false": "false", "maybe": unfit},
		table.Timestamp: {"2026-01-02T03:04:05.678Z": "2026-01-02 03:04:05.678", "2026-01-02T03:04:05Z": "2026-01-02 03:04:05", "2026-01-02": "2026-01-02 00:00:00",
			"1633996800000": "2021-10-12 00:00:00", "1633996800000.0": "2021-10-12 00:00:00", "0": "1970-01-01 00:00:00",
			"02.01.2026": unfit, "999999999999999999": unfit, "soon": unfit},
		table.Date: {"2026-01-02": "2026-01-02 00:00:00", "1735776000000": "2025-01-02 00:00:00", "-1": "1969-12-31 00:00:00", "2026-02-30": unfit},
		table.Text: {" 007 ": " 007 "},
	} {
		for text, want := range cases {
			require.Equal(t, want, landed(t, kind, text), "%q as %s", text, kind)
		}
	}
}

func TestKindOf(t *testing.T) {
	for property, want := range map[*hubspot.Property]table.Type{
		{Name: "approver", Type: "enumeration", Refers: "OWNER"}:                         table.BigInt,
		{Name: "approvers", Type: "enumeration", FieldType: "checkbox", Refers: "OWNER"}: table.Text,
		{Name: "hs_object_id", Type: "number"}:                                           table.BigInt,
		{Name: "amount", Type: "number"}:                                                 table.Decimal,
		{Name: "opted_in", Type: "enumeration", FieldType: "booleancheckbox"}:            table.Bool,
		{Name: "place", Type: "object_coordinates"}:                                      table.Text,
	} {
		require.Equal(t, want, KindOf(*property), property.Name)
	}
}
