package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var (
	keyPattern      = regexp.MustCompile(`^[a-z_ -]{1,24}[0-9]{0,2}[a-z]?$`)
	variablePattern = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}?`)
	referenceSyntax = regexp.MustCompile(`^\$\{([A-Za-z_][A-Za-z0-9_]*)\}$`)
)

// text returns a scalar as it was typed, whatever type YAML would give it, with
// its variables expanded. It is empty if the value is absent or unavailable.
func (n node) text() string {
	if !n.isSet() {
		return ""
	}
	if !n.is(yaml.ScalarNode) {
		n.fail("expected a single value", "remove the list or the nested keys, or put the value in quotes")
		return ""
	}
	if strings.IndexAny(n.yaml.Value, "“‘„") == 0 && n.yaml.Style == 0 {
		n.fail("the value is in curly quotes", "use straight quotes, or none")
	}
	complete := true
	text := variablePattern.ReplaceAllStringFunc(n.yaml.Value, func(reference string) string {
		value := n.expand(reference)
		n.spend(value)
		if complete = complete && value != "" && n.invalid == nil; !complete {
			return ""
		}
		return value
	})
	if !complete {
		return ""
	}
	return strings.TrimSpace(text)
}

func (n node) expand(reference string) string {
	if reference == "$${" {
		return "${"
	}
	match := referenceSyntax.FindStringSubmatch(reference)
	if match == nil {
		n.fail("a variable is not written as ${NAME}", "use only letters, digits and _ between the braces, or write $${ for a literal ${")
		return ""
	}
	value, err := n.env.lookup(match[1])
	switch {
	case err != nil:
		n.lack(err)
	case value == "":
		n.lack(n.newError(match[1]+" is not set", "set it in the environment or in "+n.env.file))
	}
	return value
}

// isBlank reports whether the file gives no value, not even a variable.
func (n node) isBlank() bool {
	return !n.isSet() || n.is(yaml.ScalarNode) && strings.TrimSpace(n.yaml.Value) == ""
}

// required returns n, after checking that it has a value.
func (n node) required(what string) node {
	if n.isBlank() {
		n.fail("a value is required", "set it to "+what)
	}
	return n
}

// parse converts a scalar, or returns fallback if there is none. The text of
// convert's error is the fix.
func parse[T any](n node, fallback T, convert func(string) (T, error)) T {
	text := n.text()
	if text == "" {
		return fallback
	}
	value, err := convert(text)
	if err != nil {
		n.fail(n.quoted()+" is not valid", err.Error())
		return fallback
	}
	return value
}

// quoted shows a value as the file has it, so never a variable's contents. It
// leaves out what is long enough to be a misplaced secret or to hold one.
func (n node) quoted() string {
	const maxShown = 30
	if len(n.yaml.Value) > maxShown || strings.ContainsAny(n.yaml.Value, "@?") {
		return "the value"
	}
	return strconv.Quote(n.yaml.Value)
}

// matching returns a converter that accepts the text that fits pattern.
func matching(pattern, fix string) func(string) (string, error) {
	re := regexp.MustCompile(pattern)
	return func(text string) (string, error) {
		if !re.MatchString(text) {
			return "", errors.New(fix)
		}
		return text, nil
	}
}

// among accepts one of a few fixed words, in any letter case.
func among(words ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if word := strings.ToLower(text); slices.Contains(words, word) {
			return word, nil
		}
		return "", errors.New("use one of " + strings.Join(words, ", "))
	}
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("use true or false")
}

func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, errors.New("use a whole number from 1 up")
	}
	return count, nil
}

func parseRate(text string) (float64, error) {
	rate, err := strconv.ParseFloat(text, 64)
	if err != nil || rate <= 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
		return 0, errors.New("use a number above 0, such as 4 or 2.5")
	}
	return rate, nil
}

func parseShare(text string) (float64, error) {
	share, err := parseRate(text)
	if err != nil || share > 1 {
		return 0, errors.New("use a number above 0 and at most 1, such as 0.8")
	}
	return share, nil
}

// parseSafeURL accepts only addresses that a credential may safely be sent to.
// Its errors quote nothing.
func parseSafeURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return nil, errors.New("use a URL that starts with https://")
	}
	if u.Scheme == "http" && !IsLoopback(u.Host) {
		return nil, errors.New("use https: plain http would expose credentials, so it is allowed only for loopback")
	}
	return u, nil
}

// parseURL accepts a base URL, which paths are added to.
func parseURL(text string) (string, error) {
	u, err := parseSafeURL(text)
	if err != nil {
		return "", err
	}
	if u.User != nil || strings.ContainsAny(text, "?#") {
		return "", errors.New("use a URL without a user, password, query or fragment")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// filePath resolves a path against the file's folder, or ~/ against the home folder.
func (n node) filePath(fallback string) string {
	return parse(n, fallback, func(path string) (string, error) {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("write the path out, as %w", err)
			}
			return filepath.Join(home, rest), nil
		}
		if filepath.IsAbs(path) {
			return filepath.Clean(path), nil
		}
		return filepath.Join(n.dir, path), nil
	})
}

// secret reads a credential from key, or from the file that key_file names.
func (f fields) secret(key, what string) Secret {
	n, file := f[key], f[key+"_file"]
	var value string
	switch {
	case n.isBlank() && file.isBlank():
		n.lack(n.newError("a value is required", fmt.Sprintf("set it to %s, or set %s to a file that holds it", what, file.key)))
	case file.isBlank():
		value = n.text()
	case n.isBlank():
		n, value = file, file.secretFile()
	default:
		file.fail(key+" is set too", "keep only one of them")
	}
	secret := NewSecret(value)
	if strings.ContainsFunc(secret.Reveal(), unicode.IsControl) {
		n.lack(n.newError("the secret holds a line break or another control character", "give the secret alone, on one line"))
	}
	return secret
}

// secretFile keeps the path out of its errors, as people paste the secret there.
func (n node) secretFile() string {
	path := n.filePath("")
	if path == "" {
		return ""
	}
	text, err := readText(path)
	switch {
	case err != nil:
		n.lack(n.newError(err.Cause, "set it to the path of a file that holds the secret"))
	case strings.TrimSpace(text) == "":
		n.lack(n.newError("the file is empty", "put the secret in it"))
	}
	return text
}
