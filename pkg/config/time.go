package config

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Containers and Windows have no zone database.
)

const (
	minInterval = 5 * time.Minute
	day         = 24 * time.Hour
)

func decodeSchedule(f fields) Schedule {
	s := parse(f["frequency"], Schedule{Frequency: Once}, parseFrequency)
	s.TimeZone = parse(f["time_zone"], time.UTC, parseZone)
	s.Start = parse(f["start"], time.Time{}, startIn(s.TimeZone))
	return s
}

func parseFrequency(text string) (Schedule, error) {
	text = strings.ToLower(text)
	switch frequency := Frequency(text); frequency {
	case Once, Daily, Weekly, Monthly:
		return Schedule{Frequency: frequency}, nil
	}
	if words := strings.Fields(text); len(words) == 5 {
		return parseCron(strings.Join(words, " "))
	}
	every, err := parseDuration(text)
	if err != nil {
		return Schedule{}, errors.New(`use once, daily, weekly, monthly, an interval such as 6h or 2w, or five cron fields such as "0 2 * * *"`)
	}
	if every < minInterval {
		return Schedule{}, errors.New("use an interval of 5m or more")
	}
	return Schedule{Frequency: Interval, Every: every}, nil
}

var durationPattern = regexp.MustCompile(`^(?:(\d{1,4})w)?(?:(\d{1,6})d)?(\d.*)?$`)

// parseDuration adds weeks and days to the units of time.ParseDuration.
func parseDuration(text string) (time.Duration, error) {
	invalid := errors.New("use a length of time such as 90s, 15m, 6h, 1d or 2w")
	match := durationPattern.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if match == nil {
		return 0, invalid
	}
	weeks, _ := strconv.Atoi(match[1]) // 0 if absent
	days, _ := strconv.Atoi(match[2])
	whole := time.Duration(7*weeks + days)
	rest, err := time.ParseDuration("0s" + match[3])
	if err != nil || whole > (math.MaxInt64-rest)/day || whole+rest == 0 {
		return 0, invalid
	}
	return whole*day + rest, nil
}

var wordPattern = regexp.MustCompile(`[a-z]+`)

// parseZone refuses "Local", which would differ between machines.
func parseZone(text string) (*time.Location, error) {
	lower := strings.ToLower(text)
	titled := wordPattern.ReplaceAllStringFunc(lower, func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
	for _, name := range []string{text, titled, strings.ToUpper(text)} {
		if zone, err := time.LoadLocation(name); err == nil && !strings.HasPrefix(lower, "local") {
			return zone, nil
		}
	}
	return nil, errors.New("use an IANA time zone, such as Europe/Berlin or UTC")
}

// timeIn reads an ISO 8601 date or time, which is in zone unless it has an offset.
func timeIn(zone *time.Location) func(string) (time.Time, error) {
	return func(text string) (time.Time, error) {
		text = strings.ToUpper(strings.Replace(text, " ", "T", 1))
		for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339} {
			if t, err := time.ParseInLocation(layout, text, zone); err == nil {
				return t.In(zone), nil
			}
		}
		return time.Time{}, errors.New("use year-month-day with an optional time, such as 2027-01-05T02:00")
	}
}

// startIn refuses a time that the clocks skip: Go would move it by an hour,
// and every later run with it.
func startIn(zone *time.Location) func(string) (time.Time, error) {
	return func(text string) (time.Time, error) {
		start, err := timeIn(zone)(text)
		if err != nil {
			return time.Time{}, err
		}
		// Text with an offset is the same instant in any zone.
		typed, _ := timeIn(time.UTC)(text)
		if !typed.Equal(start) && typed.Format(time.DateTime) != start.Format(time.DateTime) {
			return time.Time{}, errors.New("the clocks in " + zone.String() + " skip this time, so start on another day or at another time")
		}
		// Temporal's calendars end in 2100.
		if start.Year() < 1970 || start.Year() > 2099 {
			return time.Time{}, errors.New("use a year from 1970 to 2099")
		}
		return start.Truncate(time.Second), nil
	}
}

func sinceIn(zone *time.Location) func(string) (Since, error) {
	return func(text string) (Since, error) {
		if t, err := timeIn(zone)(text); err == nil {
			return Since{Time: t}, nil
		}
		if ago, err := parseDuration(text); err == nil {
			return Since{Ago: ago}, nil
		}
		return Since{}, errors.New("use year-month-day, such as 2026-01-31, or a length of time such as 90d")
	}
}
