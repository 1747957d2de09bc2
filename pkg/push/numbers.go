package push

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// numerals holds, by decimal mark, the form of a number. Separators must part thousands.
var numerals = map[string]*regexp.Regexp{
	".": regexp.MustCompile(`^[-+]?(\d{0,60}|[1-9]\d{0,2}([, '’\x{a0}\x{202f}]\d{3}){1,20})(\.\d{0,60})?([eE][-+]?\d{1,2})?$`),
	",": regexp.MustCompile(`^[-+]?(\d{0,60}|[1-9]\d{0,2}([. '’\x{a0}\x{202f}]\d{3}){1,20})(,\d{0,60})?([eE][-+]?\d{1,2})?$`),
}

// accounting matches a negative number as ledgers write it: (12.50) or 12.50-.
var accounting = regexp.MustCompile(`^(?:\((.+)\)|(.+)-)$`)

var errNumber = errors.New("is not a number")

// readNumber returns a number as HubSpot takes it.
func readNumber(text, mark string) (string, error) {
	text = accounting.ReplaceAllString(strings.Replace(text, "−", "-", 1), "-$1$2")
	if !numerals[mark].MatchString(text) {
		return "", errNumber
	}
	n, ok := new(big.Rat).SetString(strings.Map(func(r rune) rune {
		if string(r) == mark {
			return '.'
		} else if !strings.ContainsRune("0123456789+-eE", r) {
			return -1
		}
		return r
	}, text))
	if !ok {
		return "", errNumber
	}
	places, _ := n.FloatPrec() // it is exact, as the number was written in decimal
	return n.FloatString(places), nil
}

// readID returns a record's id. One in exponent form has been through a spreadsheet, and has lost digits.
func readID(text string) (string, error) {
	id, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
	if err != nil || id <= 0 {
		return "", errors.New("is not a record id")
	}
	return strconv.FormatInt(id, 10), nil
}
