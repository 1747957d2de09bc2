package config

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/joho/godotenv"
)

// environment answers ${NAME} from the process's variables, then from a .env file.
type environment struct {
	file   string
	dotenv func() (map[string]string, *Error)
}

func newEnvironment(file string) *environment {
	return &environment{file, sync.OnceValues(func() (map[string]string, *Error) { return readDotenv(file) })}
}

// lookup treats a blank variable as unset.
func (e *environment) lookup(name string) (string, *Error) {
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value, nil
	}
	values, err := e.dotenv()
	return strings.TrimSpace(values[name]), err
}

// readDotenv parses line by line, as godotenv's errors give no line number. They
// also quote the file's secrets, so they are dropped.
func readDotenv(file string) (map[string]string, *Error) {
	text, err := readText(file)
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		return nil, err
	}
	// godotenv would expand $WORD, silently cutting a piece out of a secret. NUL,
	// which readText never returns, stands in for $ while it parses.
	text = strings.ReplaceAll(text, "$", "\x00")
	values := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		parsed, err := godotenv.Unmarshal(line)
		if _, unnamed := parsed[""]; err != nil || unnamed {
			return nil, &Error{File: file, Line: i + 1, Cause: "the line is not a variable", Fix: "write NAME=value on one line, and close any quote"}
		}
		for name, value := range parsed {
			values[name] = strings.ReplaceAll(value, "\x00", "$")
		}
	}
	return values, nil
}
