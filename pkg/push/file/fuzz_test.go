package file

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/push"
)

// requireExplained checks that a fault has a cause, a fix and a line of text.
func requireExplained(t *testing.T, err error, text string) {
	t.Helper()
	var bad *config.Error
	require.ErrorAs(t, err, &bad)
	require.NotEmpty(t, bad.Cause)
	require.NotEmpty(t, bad.Fix)
	require.True(t, bad.Line >= 1 && bad.Line <= 1+strings.Count(text, "\n")+strings.Count(text, "\r"), bad.Line)
}

// What encoding/csv reads has the same cells here, on the same lines.
func FuzzRecords(f *testing.F) {
	f.Add("a,\"b \"\"c\"\"\"\r\n\n\"x\r\n,y\", z ,\n\"\"")
	f.Add("a\rb,\"\"\"\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		reference := csv.NewReader(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)))
		reference.FieldsPerRecord = -1
		r := records{in: bufio.NewReader(strings.NewReader(text)), separator: ','}
		for {
			want, refused := reference.Read()
			if refused != nil && refused != io.EOF || len(want) > maxColumns {
				return
			}
			err := r.next()
			for err == nil && len(r.text) == 0 { // encoding/csv skips empty lines
				err = r.next()
			}
			require.Equal(t, refused, err)
			if err != nil {
				return
			}
			line, _ := reference.FieldPos(0)
			require.Equal(t, line, r.line)
			require.False(t, r.stray)
			require.Len(t, r.ends, len(want))
			for i, cell := range want {
				require.Equal(t, strings.TrimSpace(cell), r.name(i))
			}
		}
	})
}

// Whatever header is found, what is staged is a grid of numbered rows below it.
func FuzzDelimited(f *testing.F) {
	for _, text := range []string{"email,zip\na,1,\nb,,\n", "Leads\r\n\r\nEmail;x\r\n \"a;\r\n\" ;5\" disk", "sep=%\nemail%zip\na%@", "a\tb\n\"@\"x\t1", "a|b\n@", "sep=\"\na\"b\n1\"2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const value = "jo@example.com"
		text = strings.ReplaceAll(text, "@", value)
		shape := findLayout([]byte(text), ".csv", []string{"email", "zip"})
		var out bytes.Buffer
		staged := bufio.NewWriter(&out)
		rows, err := stageDelimited(t.Context(), bufio.NewReader(strings.NewReader(text)), shape, staged)
		if err != nil {
			requireExplained(t, err, text)
			require.NotContains(t, err.Error(), value)
			return
		}
		require.NoError(t, staged.Flush())
		reference := csv.NewReader(&out)
		reference.Comma, reference.FieldsPerRecord, reference.LazyQuotes = rune(shape.separator), 1+len(rows.columns), true
		grid, err := reference.ReadAll()
		require.NoError(t, err)
		last := shape.header
		for _, row := range grid {
			position, err := strconv.Atoi(row[0])
			require.NoError(t, err)
			require.Greater(t, position, last)
			last = position
		}
	})
}

// Each value of a line is staged in its key's column, and a number loses no digit.
func FuzzJSONLines(f *testing.F) {
	f.Add("\ufeff" + `{"id":123456789012345678901234567890,"n":-1.5e-7,"l":["a",1]}` + "\r\n\n" + `{" ID ":2.0,"position":null}`)
	f.Add(`{"a":1,"A":2}`)
	f.Add(`{"a":"\ud83d"}` + "\n[]")
	f.Fuzz(func(t *testing.T, text string) {
		var out bytes.Buffer
		staged := bufio.NewWriter(&out)
		rows, err := stageJSON(t.Context(), strings.NewReader(text), staged)
		if err != nil {
			requireExplained(t, err, text)
			return
		}
		require.NoError(t, staged.Flush())
		columns := map[string]string{}
		for i, c := range rows.columns {
			columns[push.Normal(c.Name)] = "c" + strconv.Itoa(i)
		}
		decoder := json.NewDecoder(&out)
		for i, line := range strings.Split(text, "\n") {
			if line = strings.Trim(line, " \t\r\ufeff"); line == "" {
				continue
			}
			var want, got map[string]json.RawMessage
			require.NoError(t, json.Unmarshal([]byte(line), &want))
			require.NoError(t, decoder.Decode(&got))
			require.Len(t, got, len(want)+1)
			require.Equal(t, strconv.Itoa(i+1), string(got["position"]))
			for key, value := range want {
				requireSameValue(t, string(value), string(got[columns[push.Normal(key)]]))
			}
		}
		require.False(t, decoder.More())
	})
}

func requireSameValue(t *testing.T, want, got string) {
	if got == want || got == `"`+want+`"` {
		return
	}
	before, _ := new(big.Rat).SetString(want)
	after, _ := new(big.Rat).SetString(strings.Trim(got, `"`))
	require.True(t, before != nil && after != nil && before.Cmp(after) == 0, "%s became %s", want, got)
}
