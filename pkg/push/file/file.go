// Package file reads the files that are pushed, with DuckDB.
//
// DuckDB's readers skip empty lines, number no rows and quote values in their
// errors. So text first goes through a pass that checks and numbers its rows.
package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/push"
)

const (
	maxRowBytes = 16 << 20
	maxColumns  = 16384 // a spreadsheet's
	// sampleBytes is how much of a file's start shows its format and its header.
	sampleBytes = 1 << 20
)

// Read implements push.FileReader. What is wrong with the file is a *config.Error, which quotes no value.
func Read(ctx context.Context, file string, expected []string, out string) (source push.Source, err error) {
	defer func() {
		if bad, ok := errors.AsType[*config.Error](err); ok {
			bad.File = file
		}
	}()
	in, err := open(file)
	if err != nil {
		return source, err
	}
	defer func() { _ = in.Close() }() // it was only read
	w, err := newWorkspace(ctx, filepath.Dir(out))
	if err != nil {
		return source, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()

	rows, err := load(ctx, w, in, expected)
	if err != nil {
		return source, err
	}
	return w.export(ctx, rows, out)
}

func open(file string) (*os.File, error) {
	const fix = "set the push's `from.file` to a file that can be read"
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return nil, fault(0, "it is not a regular file", fix)
	}
	in, err := os.Open(file)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fault(0, failure.Err.Error(), fix)
	}
	return in, err
}

// load tells the format by how the file starts, and then by its name.
func load(ctx context.Context, w *workspace, in *os.File, expected []string) (relation, error) {
	text := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), sampleBytes)
	sample, err := text.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return relation{}, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(bytes.TrimSpace(sample), []byte(magic)) }
	switch extension := strings.ToLower(filepath.Ext(in.Name())); {
	case starts("PAR1\x15"), extension == ".parquet":
		return loadParquet(ctx, w, in.Name())
	case starts("PK\x03\x04"), starts("\xd0\xcf\x11\xe0"):
		return relation{}, fault(0, "it is a spreadsheet workbook or an archive", "save the sheet as CSV UTF-8, or unpack the archive")
	case starts(`{"`), slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension):
		return w.stage(func(staged *bufio.Writer) (relation, error) { return stageJSON(ctx, text, staged) })
	default:
		shape := findLayout(sample, extension, expected)
		return w.stage(func(staged *bufio.Writer) (relation, error) { return stageDelimited(ctx, text, shape, staged) })
	}
}

func fault(line int, cause, fix string) error {
	return &config.Error{Line: line, Cause: cause, Fix: fix}
}

func tooLong(line int) error {
	return fault(line, "the row is longer than 16 MB", "shorten it, or close the quote that it leaves open")
}

func tooWide(line int) error {
	return fault(line, "there are more than 16,384 columns", "keep those that are to be pushed, and give each row a line")
}

// checkText refuses NUL too, which is how UTF-16 without a mark looks.
func checkText(line int, text []byte) error {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return fault(line, "the text is not UTF-8, or holds a NUL", `save the file as UTF-8, which Excel calls "CSV UTF-8"`)
	}
	return nil
}
