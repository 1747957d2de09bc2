package push

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	errDate = errors.New("is not a date, such as 2026-04-03 or 2026-04-03T15:04:05Z")
	epoch   = regexp.MustCompile(`^(\d{9,10}|-?\d{11,13})(\.\d*)?$`)
	// dated parts a text into its date and its time of day.
	dated = regexp.MustCompile(`^(.*?)(?:(?:T|,? +)(\d{1,2}:\d\d.*))?$`)
	marks = strings.NewReplacer("/", " ", ".", " ", "-", " ", ",", " ")

	// The spellings of a date, once its marks are spaces.
	plainDates  = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan 06"}
	orderedDate = map[string][]string{"dmy": {"2 1 2006", "2 1 06"}, "mdy": {"1 2 2006", "1 2 06"}}
	timesOfDay  = []string{"", "15:04:05Z07:00", "15:04:05", "15:04", "15:04Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z07:00", "15:04:05 Z0700",
		"3:04:05 PM", "3:04 PM", "3:04PM"}
)

// hasFourDigitYear reports whether ISO 8601 can spell a time. An offset can take it out of that range.
func hasFourDigitYear(at time.Time) bool { return at.Year() >= 0 && at.Year() <= 9999 }

// readTime reads a date with or without a time. One that names no offset is in zone.
func readTime(text, order string, zone *time.Location) (time.Time, error) {
	if match := epoch.FindStringSubmatch(text); match != nil {
		n, _ := strconv.ParseFloat(text, 64) // the pattern has checked it
		if len(match[1]) <= 10 {             // seconds
			n *= 1000
		}
		return time.UnixMilli(int64(math.Round(n))).UTC(), nil
	}
	parts := dated.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, errDate
	}
	date, clock := strings.Join(strings.Fields(marks.Replace(parts[1])), " "), strings.Replace(strings.ToUpper(parts[2]), " UTC", "Z", 1)
	for _, dateLayout := range slices.Concat(plainDates, orderedDate[order]) {
		if _, err := time.Parse(dateLayout, date); err != nil {
			continue
		}
		for _, timeLayout := range timesOfDay {
			if at, err := time.ParseInLocation(dateLayout+"|"+timeLayout, date+"|"+clock, zone); err == nil && hasFourDigitYear(at.UTC()) {
				return at, nil
			}
		}
	}
	return time.Time{}, errDate
}
