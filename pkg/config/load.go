package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

const defaultFile = `
hubspot:
  token: ${HUBSPOT_TOKEN}
destinations:
  local:
    duckdb: {path: hubweave.duckdb}
syncs:
  crm:
    objects: [contacts, companies, deals]
    associations: ["contacts:companies", "deals:contacts", "deals:companies"]
`

// Load reads and validates the file at path. Its error is an *Error, which
// matches fs.ErrNotExist if there is no such file.
func Load(path string) (*Config, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return decode(text, path, filepath.Dir(path))
}

// Default returns the configuration for a folder that has no file: the sync
// "crm" copies contacts, companies, deals and their three pairs from the
// account of HUBSPOT_TOKEN to hubweave.duckdb, the destination "local".
func Default(dir string) (*Config, error) {
	return decode(defaultFile, "", dir)
}

func decode(text, file, dir string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, &Error{File: file, Cause: err.Error(), Fix: "run from a folder that exists"}
	}
	document, invalid := parseYAML(text)
	if invalid != nil {
		invalid.File = file
		return nil, invalid
	}
	d := &decoder{file: file, dir: dir, env: newEnvironment(filepath.Join(dir, ".env")), budget: maxValues}
	c := decodeConfig(node{decoder: d, line: document.Line}.with(document))
	// A variable that is missing outside a section is the likely cause of any other fault.
	for _, err := range []*Error{d.unavailable, d.invalid} {
		if err != nil {
			return nil, err
		}
	}
	return c, nil
}

var parseName = matching(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`, "use 1 to 64 letters, digits, _ or -")

func decodeConfig(n node) *Config {
	f := n.fields("name", "spool", "hubspot", "destinations", "syncs", "pushes", "notify", "serve")
	c := &Config{File: n.file, Dir: n.dir, destinations: map[string]deferred[Destination]{}}
	c.Name = parse(f["name"], "hubweave", parseName)
	c.hubspot = section(f["hubspot"], decodeHubSpot)
	c.serve = section(f["serve"], decodeServe)
	c.notify = section(f["notify"], decodeNotify)
	for _, entry := range f["destinations"].entries() {
		c.destinationNames = append(c.destinationNames, entry.key)
		c.destinations[entry.key] = section(entry, decodeDestination)
	}
	c.Spool = c.decodeSpool(f["spool"])
	c.Syncs = c.decodeSyncs(f["syncs"])
	c.Pushes = c.decodePushes(f["pushes"])
	return c
}

// readText returns a small file's text. It is UTF-8 unless a byte order mark says UTF-16.
func readText(path string) (string, *Error) {
	data, err := readAtMost(path, maxFileSize+1)
	if err == nil && len(data) > maxFileSize {
		return "", &Error{File: path, Cause: "the file is larger than the limit of 1 MB", Fix: "check that it is the right file"}
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return "", &Error{File: path, Cause: "cannot read the file: " + err.Error(), Fix: "check its path and permissions", err: err}
	}
	text := string(data)
	if strings.Contains(text, "\x00") {
		return "", &Error{File: path, Cause: "the file is not text", Fix: "save it as UTF-8"}
	}
	return text, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, limit))
}

// parseYAML returns the root of the file's one document.
func parseYAML(text string) (*yaml.Node, *Error) {
	if err := checkCharacters(text); err != nil {
		return nil, err
	}
	var root *yaml.Node
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Error{Cause: "the file is empty", Fix: "add hubspot, destinations and syncs"}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(text, err)
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, &Error{Line: document.Line, Cause: "a second YAML document starts here", Fix: "remove the --- line"}
		default:
			root = document.Content[0]
		}
	}
}

// checkCharacters finds what editors and web pages add unseen, and the parser
// would report without a line or read as part of a key.
func checkCharacters(text string) *Error {
	for i, line := range strings.Split(text, "\n") {
		switch {
		case !utf8.ValidString(line):
			return &Error{Line: i + 1, Cause: "the line is not UTF-8", Fix: "save the file as UTF-8"}
		case hardSpace.MatchString(line):
			return &Error{Line: i + 1, Cause: "the line has a non-breaking space", Fix: "replace it with a plain space"}
		}
	}
	return nil
}

var (
	hardSpace     = regexp.MustCompile(`^[^#"']*\x{a0}`)
	syntaxMessage = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
	tabIndent     = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
	bareVariable  = regexp.MustCompile(`(?m)^[^#\n"']*[\[{][^#\n"']*\$\{`)
)

// syntaxError explains the parser's message. Only the one about anchors quotes
// the file, and what it quotes may be a secret that starts with *.
func syntaxError(text string, err error) *Error {
	e := &Error{Cause: "not valid YAML", Fix: "check the indentation, quotes and brackets from this line on"}
	match := syntaxMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return e
	}
	lineAt := func(offset int) int { return 1 + strings.Count(text[:max(offset, 0)], "\n") }
	problem := match[2]
	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		e.Line = lineAt(strings.Index(text, "*"+anchor[1]))
		e.Cause, e.Fix = "YAML reads a value that starts with * as an alias, and there is no such anchor", "put the value in quotes"
	} else if at := tabIndent.FindStringIndex(text); at != nil {
		e.Line, e.Cause, e.Fix = lineAt(at[0]), "the line is indented with a tab", "indent with spaces"
	} else if at := bareVariable.FindStringIndex(text); at != nil {
		e.Line, e.Cause, e.Fix = lineAt(at[0]), "a variable inside [ ] or { } is not quoted", `write it as "${NAME}"`
	} else {
		line, _ := strconv.Atoi(match[1])
		e.Line = max(line, 1) // The parser does not name the first line.
		e.Cause += ": " + problem
	}
	return e
}
