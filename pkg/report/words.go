package report

import (
	"fmt"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Thousands writes a count with separators.
func Thousands(n int64) string { return message.NewPrinter(language.English).Sprintf("%d", n) }

// Roughly writes a length of time in one unit.
func Roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0f s", max(d, 0).Seconds())
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

// Clock writes a time in the local zone.
func Clock(at time.Time) string { return at.Local().Format("2006-01-02 15:04 MST") }

// Distance writes how far off a time is.
func Distance(at time.Time) string {
	if at.After(time.Now()) {
		return "in " + Roughly(time.Until(at))
	}
	return Roughly(time.Since(at)) + " ago"
}

// Count writes a number of things, whose plural ends in s.
func Count(n int64, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return Thousands(n) + " " + thing + "s"
}
