package config

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Frequency is the kind of a Schedule.
type Frequency string

// Daily, Weekly and Monthly follow the wall clock; Interval counts elapsed time.
const (
	Once     Frequency = "once"
	Daily    Frequency = "daily"
	Weekly   Frequency = "weekly"
	Monthly  Frequency = "monthly"
	Interval Frequency = "interval"
	Cron     Frequency = "cron"
)

// Schedule says when a sync runs.
type Schedule struct {
	Frequency Frequency
	// Every is set for Interval, and is at least five minutes.
	Every time.Duration
	// Cron is set for Cron, and has five fields.
	Cron string
	// Start is in TimeZone, or zero if the file gives none.
	Start time.Time
	// TimeZone is UTC by default.
	TimeZone *time.Location
}

// String describes the schedule, as in "daily from 2027-01-05 02:00
// Europe/Berlin". Schedules that differ have different descriptions.
func (s Schedule) String() string {
	text, from := string(s.Frequency), " from "
	switch s.Frequency {
	case Once:
		from = " at "
	case Interval:
		text = "every " + formatDuration(s.Every)
	case Cron:
		text = fmt.Sprintf("cron %q", s.Cron)
	}
	switch zone := s.TimeZone.String(); {
	case !s.Start.IsZero():
		return text + from + formatStart(s.Start) + " " + zone
	case s.Frequency == Cron || zone != "UTC":
		return text + " in " + zone
	}
	return text
}

// formatStart adds seconds and the offset only where the time is unclear without them.
func formatStart(t time.Time) string {
	layout := "2006-01-02 15:04"
	if t.Second() != 0 {
		layout = time.DateTime
	}
	if again, err := time.ParseInLocation(layout, t.Format(layout), t.Location()); err != nil || !again.Equal(t) {
		layout += "-07:00"
	}
	return t.Format(layout)
}

// formatDuration writes d as the file would, such as 1d12h.
func formatDuration(d time.Duration) string {
	var text strings.Builder
	for i, unit := range []time.Duration{day, time.Hour, time.Minute} {
		if d >= unit {
			fmt.Fprintf(&text, "%d%c", d/unit, "dhm"[i])
			d %= unit
		}
	}
	if d > 0 {
		text.WriteString(d.String())
	}
	return text.String()
}

// staleAfter is one and a half times the longest gap between two runs.
func (s Schedule) staleAfter() time.Duration {
	_, gap := s.Gaps()
	return gap + min(gap/2, math.MaxInt64-gap)
}

// Gaps returns the shortest and the longest time between two runs, which are zero for Once.
func (s Schedule) Gaps() (shortest, longest time.Duration) {
	switch s.Frequency {
	case Daily:
		return day, day
	case Weekly:
		return 7 * day, 7 * day
	case Monthly:
		return 28 * day, 31 * day
	case Cron:
		return s.CronFields().gaps()
	}
	return s.Every, s.Every
}

// Since is a fixed time or a span before each run. Its zero value sets no bound.
type Since struct {
	Time time.Time
	Ago  time.Duration
}

// At returns the bound for a run that starts at now, or the zero time if there is none.
func (s Since) At(now time.Time) time.Time {
	if s.Ago > 0 {
		return now.Add(-s.Ago)
	}
	return s.Time
}
