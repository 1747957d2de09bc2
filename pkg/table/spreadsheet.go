package table

import "strings"

// SpreadsheetText returns text for a CSV cell that a spreadsheet will not run:
// what would start a formula gets an apostrophe in front. Numbers and phone
// numbers, which can call nothing, stay as they are.
func SpreadsheetText(text string) string {
	if text == "" || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return text
	}
	if strings.Trim(text, "0123456789+-(). ") == "" {
		return text
	}
	return "'" + text
}
