package config

import (
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// Dotenv is the text and the variables of a .env file.
type Dotenv struct {
	text   string
	values map[string]string
}

// ReadDotenv reads a .env file. One that does not exist is empty.
func ReadDotenv(file string) (Dotenv, error) {
	values, err := readDotenv(file)
	if err != nil {
		return Dotenv{}, err
	}
	text, err := readText(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Dotenv{}, err
	}
	return Dotenv{text, values}, nil
}

// Secret returns a variable's value, which is empty if the file has none.
func (d Dotenv) Secret(name string) Secret { return NewSecret(d.values[name]) }

var exportPrefix = regexp.MustCompile(`^\s*export\s+`)

// With returns the file's text with the secrets in it. Its other lines stay as they are.
func (d Dotenv) With(secrets map[string]Secret) string {
	lines := slices.Collect(strings.Lines(d.text))
	if last := len(lines) - 1; last >= 0 && !strings.HasSuffix(lines[last], "\n") {
		lines[last] += "\n"
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		value := secrets[name].Reveal()
		if value == d.Secret(name).Reveal() {
			continue
		}
		setting, placed := name+"="+quoteDotenv(value)+"\n", false
		for i, line := range lines {
			parsed, _ := godotenv.Unmarshal(line) // ReadDotenv has refused bad lines
			if _, sets := parsed[name]; sets {
				// A line that also sets something else is overridden by a later one.
				if placed = len(parsed) == 1; placed {
					lines[i] = exportPrefix.FindString(line) + setting
				}
			}
		}
		if !placed {
			lines = append(lines, setting)
		}
	}
	return strings.Join(lines, "")
}

var dotenvEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`", "\n", `\n`, "\r", `\r`)

// quoteDotenv works around godotenv, which cannot read a quoted value that ends
// in a backslash or in its own quote.
func quoteDotenv(value string) string {
	switch {
	case !strings.ContainsAny(value, "'\n\r") && !strings.HasSuffix(value, `\`):
		return "'" + value + "'"
	case !strings.HasSuffix(value, `"`) && !strings.HasSuffix(value, `\`):
		return `"` + dotenvEscapes.Replace(value) + `"`
	}
	return value + " #" // only the last # starts a comment
}
