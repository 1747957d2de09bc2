package file

import (
	"bufio"
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/hubweave/hubweave/pkg/push"
)

// sampleRows is how many rows, apart from empty ones, are searched for the header.
const sampleRows = 50

// layout is how a delimited file is laid out.
type layout struct {
	separator byte
	// declaration is the length of Excel's sep= line, which a spreadsheet does not show as a row.
	declaration int
	// header is the header's row, or 0 for the first that is not empty.
	header int
}

// candidate is a row that may be the header.
type candidate struct {
	layout
	cells, width int
	// known counts the expected names among its cells.
	known int
	// fits says that the rows below have its shape.
	fits bool
}

// declaration matches Excel's sep= line. A quote cannot be the separator.
var declaration = regexp.MustCompile(`^(?i)"?sep=([\t !#-~])"?[,;\t]*(\r\n?|\n)`)

// findLayout takes the separator whose header has the most expected names, and then the widest table.
func findLayout(sample []byte, extension string, expected []string) layout {
	known := map[string]bool{}
	for _, name := range expected {
		known[push.Normal(name)] = name != ""
	}
	separators, declared := []byte(",;\t|"), 0
	if match := declaration.FindSubmatch(sample); match != nil {
		separators, declared = match[1], len(match[0])
	} else if extension == ".tsv" {
		separators = []byte("\t,;|")
	}
	var headers []candidate
	for _, separator := range separators {
		header := chooseHeader(candidates(sample[declared:], separator, known))
		header.separator, header.declaration = separator, declared
		headers = append(headers, header)
	}
	return slices.MaxFunc(headers, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.known, b.known), cmp.Compare(a.cells, b.cells))
	}).layout
}

// candidates stops at a fault, which staging reports if the separator is the right one.
func candidates(sample []byte, separator byte, known map[string]bool) (rows []candidate) {
	r := records{in: bufio.NewReader(bytes.NewReader(sample)), separator: separator}
	for len(rows) < sampleRows && r.next() == nil {
		row, names := candidate{layout: layout{header: r.row}, cells: len(r.ends), width: r.width()}, map[string]bool{}
		for i := range row.width {
			if name := push.Normal(r.name(i)); known[name] {
				names[name] = true
			}
		}
		if row.known = len(names); row.width > 0 {
			rows = append(rows, row)
		}
	}
	for i, row := range rows {
		below, alike := rows[i+1:], 0
		for _, other := range below {
			if other.width <= row.width && row.width <= other.cells {
				alike++
			}
		}
		// The last row has none to show that it fits, so it takes an expected name to make it the header.
		rows[i].fits = 2*alike > len(below)
	}
	return rows
}

// chooseHeader goes down the rows. A value may happen to be an expected name,
// so a row that fits gives way only to one that is mostly such names.
func chooseHeader(rows []candidate) (header candidate) {
	for i, row := range rows {
		knowsMore := row.known > header.known && (!header.fits || 2*row.known > row.width)
		fitsBetter := row.known == header.known && row.fits && !header.fits
		if i == 0 || knowsMore || fitsBetter {
			header = row
		}
	}
	return header
}
