package tsql

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

func fail(number int32, format string, args ...any) error {
	return &Error{Number: number, Class: 16, Message: fmt.Sprintf(format, args...)}
}

func syntaxError(number int32, format string, args ...any) error {
	return &Error{Number: number, Class: 15, Message: fmt.Sprintf(format, args...)}
}

func unsupported(what string) error {
	return fail(22424, "%s is not supported.", what)
}

func invalidObject(name fmt.Stringer) error { return fail(208, "Invalid object name '%s'.", name) }

func invalidColumn(name string) error { return fail(207, "Invalid column name '%s'.", name) }

func nameTaken(name string) error {
	return fail(2714, "There is already an object named '%s' in the database.", name)
}

func notFound(number int32, what string, name any) error {
	return fail(number, "Cannot find the %s '%s', because it does not exist or you do not have permission.", what, name)
}

// raise is DuckDB SQL that fails the statement with a numbered error. The message is SQL too.
func raise(number int, message string) string {
	return fmt.Sprintf("error('Msg %d: ' || %s)", number, message)
}

var raised = regexp.MustCompile(`(?s)^[^']*?(?:Invalid Input Error|Failed to append): Msg (\d+): (.*?)(?:: the appended rows that .*)?$`)

// storeErrors gives SQL Server's answer to the faults that DuckDB is left to find.
var storeErrors = []struct {
	sign    string
	number  int32
	message string
}{
	{"Division by zero", 8134, "Divide by zero error encountered."},
	{"Malformed JSON", 13609, "JSON text is not properly formatted."},
	{"More than one row returned", 512, "Subquery returned more than 1 value."},
	{"GROUP BY clause", 8120, "A column is invalid because it is not contained in either an aggregate function or the GROUP BY clause."},
	{"cannot contain aggregates", 147, "An aggregate may not appear in this clause."},
	{"cannot contain window", 4108, "Windowed functions can only appear in the SELECT or ORDER BY clauses."},
	{"Overflow", 8115, "Arithmetic overflow error."},
	{"out of range", 8115, "Arithmetic overflow error."},
	{"field format", 241, "Conversion failed when converting date and/or time from character string."},
	{"Conversion Error", 8114, "Error converting data type."},
}

// storeError turns an error from DuckDB into one for the client.
func storeError(ctx context.Context, err error) error {
	var known *Error
	switch {
	case err == nil || errors.As(err, &known):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if m := raised.FindStringSubmatch(err.Error()); m != nil {
		if number, err := strconv.ParseInt(m[1], 10, 32); err == nil {
			return fail(int32(number), "%s", m[2])
		}
	}
	firstLine, _, _ := strings.Cut(err.Error(), "\n")
	for _, e := range storeErrors {
		if strings.Contains(firstLine, e.sign) {
			return fail(e.number, "%s", e.message)
		}
	}
	return fail(50000, "The emulator could not run the statement: %s", firstLine)
}
