package config

import "time"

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
