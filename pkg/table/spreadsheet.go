package table

import (
	"strconv"
	"strings"
)

// SpreadsheetText returns text for a CSV cell that a spreadsheet will not run:
// what would start a formula gets an apostrophe in front. Numbers stay as they are.
func SpreadsheetText(text string) string {
	if text == "" || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return text
	}
	return "'" + text
}
