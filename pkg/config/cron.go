package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// CronFields holds the values that each field of a cron expression allows, in order.
type CronFields struct {
	Minutes, Hours, Days, Months, Weekdays []int
	// EitherDay means that a date need only be in one of Days and Weekdays.
	// That is cron's rule when neither field starts with *.
	EitherDay bool
}

// CronFields expands s.Cron. It is empty unless that is a valid expression.
func (s Schedule) CronFields() CronFields {
	parsed, _ := cron.ParseStandard("TZ=UTC " + s.Cron)
	spec, ok := parsed.(*cron.SpecSchedule)
	words := strings.Fields(s.Cron)
	if !ok || len(words) != 5 {
		return CronFields{}
	}
	restricts := func(word string) bool { return word[0] != '*' && word[0] != '?' }
	return CronFields{
		Minutes: members(spec.Minute), Hours: members(spec.Hour),
		Days: members(spec.Dom), Months: members(spec.Month), Weekdays: members(spec.Dow),
		EitherDay: restricts(words[2]) && restricts(words[4]),
	}
}

// members lists a field's bits. Those from 60 up are the parser's own flags.
func members(bits uint64) []int {
	var values []int
	for value := range 60 {
		if bits&(1<<value) != 0 {
			values = append(values, value)
		}
	}
	return values
}

func parseCron(expression string) (Schedule, error) {
	s := Schedule{Frequency: Cron, Cron: expression}
	f := s.CronFields()
	if len(f.Minutes) == 0 || len(f.Hours) == 0 {
		return Schedule{}, errors.New("use cron's minute (0-59), hour (0-23), day (1-31), month (1-12) and weekday (0-6)")
	}
	if _, longest := f.gaps(); longest == 0 {
		return Schedule{}, errors.New("use a day that the month has, or the sync will never run")
	}
	return s, nil
}

func (f CronFields) runsOn(dayOfMonth, weekday int) bool {
	inDays, inWeekdays := slices.Contains(f.Days, dayOfMonth), slices.Contains(f.Weekdays, weekday)
	return inDays && inWeekdays || f.EitherDay && (inDays || inWeekdays)
}

// dates yields each date that runs, as the time since the start of 2000. Dates
// and weekdays repeat every 28 years, so two rounds hold every gap.
func (f CronFields) dates(yield func(time.Duration) bool) {
	var runs [32][7]bool
	for dayOfMonth := range runs {
		for weekday := range 7 {
			runs[dayOfMonth][weekday] = f.runsOn(dayOfMonth, weekday)
		}
	}
	start := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	for year := range 56 {
		for _, month := range f.Months {
			first := start.AddDate(year, month-1, 0)
			since, weekday := first.Sub(start), int(first.Weekday())
			for i := range first.AddDate(0, 1, -1).Day() {
				if runs[1+i][(weekday+i)%7] && !yield(since+time.Duration(i)*day) {
					return
				}
			}
		}
	}
}

// gaps are measured on the wall clock, and are zero if no date matches.
func (f CronFields) gaps() (shortest, longest time.Duration) {
	var times []time.Duration
	for _, hour := range f.Hours {
		for _, minute := range f.Minutes {
			times = append(times, time.Duration(hour)*time.Hour+time.Duration(minute)*time.Minute)
		}
	}
	if len(times) == 0 {
		return 0, 0
	}
	note := func(gap time.Duration) { shortest, longest = min(cmp.Or(shortest, gap), gap), max(longest, gap) }
	last := time.Duration(-1)
	for date := range f.dates {
		if last >= 0 {
			note(date + times[0] - last)
		}
		last = date + times[len(times)-1]
	}
	if last < 0 {
		return 0, 0
	}
	for i := 1; i < len(times); i++ {
		note(times[i] - times[i-1])
	}
	return shortest, longest
}
