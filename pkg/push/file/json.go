package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hubweave/hubweave/pkg/push"
)

// jsonColumn is what the values of one key have shown.
type jsonColumn struct {
	name                     string
	lastLine                 int
	numbers, fractions, text bool
}

// exact holds among text too once a number has a point, which must not be taken for a separator of thousands.
func (c *jsonColumn) exact() bool { return c.fractions || c.numbers && !c.text }

// jsonStager renames each key for its column. Keys that push.Normal finds the same share one.
type jsonStager struct {
	staged  *bufio.Writer
	decoder jsontext.Decoder
	columns []*jsonColumn
	index   map[string]int
}

func stageJSON(ctx context.Context, text io.Reader, staged *bufio.Writer) (rows relation, err error) {
	s := jsonStager{staged: staged, index: map[string]int{}}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxRowBytes)
	line := 1
	for ; lines.Scan(); line++ {
		// Files that were joined together have a byte-order mark at each seam.
		if object := bytes.Trim(lines.Bytes(), " \t\r\ufeff"); len(object) > 0 {
			if err := errors.Join(ctx.Err(), s.stageObject(line, object)); err != nil {
				return rows, err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return rows, tooLong(line)
	}
	for i, c := range s.columns {
		rows.columns = append(rows.columns, push.Column{Name: c.name, Exact: c.exact()})
		rows.values = append(rows.values, fmt.Sprintf("if(starts_with(c%d, '['), array_to_string(c%[1]d ->> '$[*]', ';'), c%[1]d ->> '$')", i))
	}
	rows.from = fmt.Sprintf("read_json(%%s, format = 'newline_delimited', hive_partitioning = false, maximum_object_size = %d, columns = %s)",
		2*maxRowBytes, readerColumns(len(s.columns), "JSON"))
	return rows, lines.Err()
}

func (s *jsonStager) stageObject(line int, object jsontext.Value) error {
	if err := checkText(line, object); err != nil {
		return err
	}
	if object.Kind() != '{' || !object.IsValid(jsontext.AllowDuplicateNames(true)) {
		return fault(line, "the line is not one whole JSON object", "write JSON Lines: an object on each line, with no array around them and no commas between them")
	}
	s.decoder.Reset(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	if _, err := s.decoder.ReadToken(); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(s.staged, `{"position":%d`, line)
	for s.decoder.PeekKind() != '}' {
		key, err := s.decoder.ReadToken()
		if err != nil {
			return err
		}
		i, err := s.claim(line, key.String())
		if err != nil {
			return err
		}
		value, err := s.decoder.ReadValue()
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(s.staged, `,"c%d":%s`, i, s.columns[i].observe(value))
	}
	_, err := s.staged.WriteString("}\n")
	return err
}

// claim returns the column of a key, which a line can fill only once.
func (s *jsonStager) claim(line int, key string) (int, error) {
	name := push.Normal(key)
	i, known := s.index[name]
	if !known {
		if i = len(s.columns); i == maxColumns {
			return 0, tooWide(line)
		}
		s.index[name], s.columns = i, append(s.columns, &jsonColumn{name: strings.TrimSpace(key)})
	}
	if s.columns[i].lastLine == line {
		return 0, fault(line, "the object has two keys named "+s.columns[i].name, "rename one of them")
	}
	s.columns[i].lastLine = line
	return i, nil
}

// observe returns the value to stage. A number is quoted, as DuckDB would round it to a DOUBLE.
func (c *jsonColumn) observe(value jsontext.Value) []byte {
	switch value.Kind() {
	case '0':
		number := plain(string(value))
		c.numbers, c.fractions = true, c.fractions || strings.Contains(number, ".")
		return []byte(`"` + number + `"`)
	case '"':
		c.text = c.text || len(value) > len(`""`)
	}
	return value
}
