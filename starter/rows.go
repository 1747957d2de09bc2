package starter

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	pretty "github.com/jedib0t/go-pretty/v6/table"

	"github.com/hubweave/hubweave/pkg/table"
)

// rowPrinter prints the result of a query to stdout.
type rowPrinter interface {
	header(names []string) error
	row(values []any) error
	flush() error
}

var rowPrinters = map[string]func() rowPrinter{
	"table": func() rowPrinter { return &gridPrinter{} },
	"csv":   func() rowPrinter { return csvPrinter{csv.NewWriter(os.Stdout)} },
	"jsonl": func() rowPrinter { return &jsonPrinter{out: bufio.NewWriter(os.Stdout)} },
}

func cells(values []any, null string) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case nil:
			texts[i] = null
		case time.Time:
			texts[i] = v.Format(time.RFC3339Nano)
		case float64:
			texts[i] = strconv.FormatFloat(v, 'f', -1, 64)
		default:
			texts[i] = fmt.Sprint(v)
		}
	}
	return texts
}

// gridRows is how many rows are aligned at a time, which bounds the memory.
const gridRows = 1000

type gridPrinter struct {
	grid    pretty.Writer
	printed bool
}

func (p *gridPrinter) header(names []string) error {
	p.grid = newGrid(names...)
	return nil
}

func (p *gridPrinter) row(values []any) error {
	if p.grid.AppendRow(gridRow(cells(values, "NULL")...)); p.grid.Length() == gridRows {
		return p.flush()
	}
	return nil
}

func (p *gridPrinter) flush() error {
	if p.grid != nil && (p.grid.Length() > 0 || !p.printed) {
		p.grid.Render()
		p.grid.ResetRows()
		p.printed = true
	}
	return nil
}

type csvPrinter struct{ *csv.Writer }

func (p csvPrinter) header(names []string) error { return p.Write(names) }
func (p csvPrinter) row(values []any) error {
	record := cells(values, "")
	for i, value := range values {
		if _, isText := value.(string); isText {
			record[i] = table.SpreadsheetText(record[i])
		}
	}
	return p.Write(record)
}

func (p csvPrinter) flush() error {
	p.Flush()
	return p.Error()
}

type jsonPrinter struct {
	out     *bufio.Writer
	encoder *jsontext.Encoder
	names   []string
}

// header makes the names unique, as an object would lose one of two equal keys.
func (p *jsonPrinter) header(names []string) error {
	p.encoder = jsontext.NewEncoder(p.out, jsontext.AllowInvalidUTF8(true))
	taken := map[string]bool{}
	for _, name := range names {
		name = table.Unique(name, func(name string) bool { return taken[name] })
		p.names, taken[name] = append(p.names, name), true
	}
	return nil
}

func (p *jsonPrinter) row(values []any) error {
	if err := p.encoder.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for i, value := range values {
		if f, ok := value.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
			value = fmt.Sprint(f)
		}
		if err := p.encoder.WriteToken(jsontext.String(p.names[i])); err != nil {
			return err
		}
		if err := json.MarshalEncode(p.encoder, value); err != nil {
			return err
		}
	}
	return p.encoder.WriteToken(jsontext.EndObject)
}

func (p *jsonPrinter) flush() error { return p.out.Flush() }
