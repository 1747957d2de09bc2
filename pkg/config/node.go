package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds the work that aliases can cause. A file within the size
// limit cannot reach it without them.
const maxValues = 1 << 20

// decoder holds what every node of one file shares. Decoding goes on after a
// fault, with zero values, and the first fault is the one reported.
type decoder struct {
	file, dir string
	env       *environment
	// budget is the number of values, and of 16-byte runs of text, still allowed.
	budget int
	// invalid is the first fault that makes the whole file unusable.
	invalid *Error
	// unavailable is the first missing variable or secret in the current section.
	unavailable *Error
}

// node is a YAML value and its place in the file.
type node struct {
	*decoder
	// yaml is nil for a key that is absent or has no value.
	yaml *yaml.Node
	key  string
	path string
	line int
}

// fields maps each known key of a mapping to its value.
type fields map[string]node

func (n node) isSet() bool { return n.yaml != nil }

func (n node) is(kind yaml.Kind) bool { return n.isSet() && n.yaml.Kind == kind }

func (n node) newError(cause, fix string) *Error {
	return &Error{File: n.file, Line: n.line, Path: n.path, Cause: cause, Fix: fix}
}

// fail records a fault that makes the file unusable.
func (n node) fail(cause, fix string) {
	if n.invalid == nil {
		n.invalid = n.newError(cause, fix)
	}
}

// lack records something missing from the environment rather than from the file.
func (n node) lack(err *Error) {
	if n.unavailable == nil {
		n.unavailable = err
	}
}

// section decodes a part of the file that only some commands need.
func section[T any](n node, decode func(node) T) deferred[T] {
	outer := n.unavailable
	defer func() { n.unavailable = outer }()
	n.unavailable = nil
	result := deferred[T]{value: decode(n)}
	if n.unavailable != nil {
		result.err = n.unavailable
	}
	return result
}

// with returns n holding value, which may be an alias.
func (n node) with(value *yaml.Node) node {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	n.yaml = nil
	n.spend(value.Value)
	switch {
	case n.invalid != nil, value.ShortTag() == "!!null":
	case value.Style&yaml.TaggedStyle != 0 && value.Tag != "!!str":
		n.fail("YAML reads a value that starts with ! as a tag", "put the value in quotes")
	default:
		n.yaml = value
	}
	return n
}

func (n node) spend(text string) {
	if n.budget -= 1 + len(text)/16; n.budget < 0 {
		n.fail("aliases or variables expand to too much text", "use fewer of them")
	}
}

func (n node) child(key string, line int) node {
	return node{decoder: n.decoder, key: key, path: strings.TrimPrefix(n.path+"."+key, "."), line: line}
}

// entries returns a mapping's values in order, with their keys in lower case,
// followed by those that it merges in with <<.
func (n node) entries() []node {
	return n.collect(nil, map[string]bool{}, 0)
}

func (n node) collect(entries []node, taken map[string]bool, depth int) []node {
	const maxMergeDepth = 16
	switch {
	case !n.isSet():
		return entries
	case !n.is(yaml.MappingNode):
		n.fail("expected keys with values", `write "key: value" lines, indented under it, with a space after each colon`)
		return entries
	case depth > maxMergeDepth:
		n.fail("<< merges are circular or nested too deeply", "write the keys out")
		return entries
	}
	var merged []node
	lines := map[string]int{}
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		n.line = pair[0].Line
		n.spend(pair[0].Value)
		entry := n.child(strings.ToLower(strings.TrimSpace(pair[0].Value)), n.line)
		switch {
		case n.invalid != nil:
			return nil
		case pair[0].Kind != yaml.ScalarNode:
			n.fail("a key must be plain text", "check the line for stray brackets or braces")
		case lines[entry.key] > 0:
			entry.fail(fmt.Sprintf("the key is also on line %d", lines[entry.key]), "remove or rename one of them")
		case pair[0].Tag == "!!merge":
			merged = n.with(pair[1]).items()
		case !taken[entry.key]:
			entries = append(entries, entry.with(pair[1]))
		}
		lines[entry.key], taken[entry.key] = entry.line, true
	}
	for _, source := range merged {
		entries = source.collect(entries, taken, depth+1)
	}
	return entries
}

// fields returns a node for each known key, set or not, and refuses other keys.
func (n node) fields(known ...string) fields {
	f := make(fields, len(known))
	for _, key := range known {
		f[key] = n.child(key, n.line)
	}
	for _, entry := range n.entries() {
		if _, ok := f[entry.key]; ok {
			f[entry.key] = entry
			continue
		}
		n.line = entry.line
		n.refuseKey(entry, known)
	}
	return f
}

// refuseKey quotes only a key that is plainly a word, since a secret turns into
// a key when the space in {token: secret} is left out.
func (n node) refuseKey(entry node, known []string) {
	all := "the keys here are " + strings.Join(known, ", ")
	if !keyPattern.MatchString(entry.key) {
		n.fail("unknown key", "put a space after each colon; "+all)
		return
	}
	nearest, _ := Nearest(entry.key, known)
	entry.fail("unknown key", fmt.Sprintf("did you mean %q? (%s)", nearest, all))
}

// items returns a list's values. Any other value stands for a list of one.
func (n node) items() []node {
	if !n.isSet() {
		return nil
	}
	if !n.is(yaml.SequenceNode) {
		return []node{n}
	}
	var items []node
	for _, value := range n.yaml.Content {
		n.line = value.Line
		if item := n.with(value); item.isSet() {
			items = append(items, item)
		}
	}
	return items
}
