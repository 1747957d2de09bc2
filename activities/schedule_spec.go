package activities

import (
	"cmp"
	"slices"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/pkg/config"
)

// clockChangeYears is how far ahead a spec provides for changes of the clocks.
const clockChangeYears = 20

// scheduleSpec translates s for Temporal. s.Start gives the first time and the
// phase. Without it, anchor gives the phase, and the spec fires only after
// anchor, as that run is started by other means. Once needs a future Start.
func scheduleSpec(s config.Schedule, anchor, now time.Time) client.ScheduleSpec {
	zone := cmp.Or(s.TimeZone, time.UTC)
	phase := s.Start.Truncate(time.Second).In(zone)
	spec := client.ScheduleSpec{StartAt: phase}
	if s.Start.IsZero() {
		phase = anchor.Truncate(time.Second).In(zone)
		spec.StartAt = phase.Add(time.Second)
	}
	switch s.Frequency {
	case config.Once:
		spec.Calendars = []client.ScheduleCalendarSpec{onDate(atClock(phase.UTC()), phase.UTC())}
		return spec
	case config.Interval:
		// Temporal counts whole seconds from the Unix epoch.
		every := s.Every.Truncate(time.Second)
		offset := time.Duration(phase.UnixNano()) % every
		spec.Intervals = []client.ScheduleIntervalSpec{{Every: every, Offset: offset}}
		return spec
	case config.Cron:
		fields := s.CronFields()
		spec.Calendars = cronCalendars(fields)
		if ignoresZone(fields, zone, now) {
			return spec
		}
	default:
		spec.Calendars = periodCalendars(s.Frequency, phase)
		if s.Start.IsZero() {
			// A change of the clocks must not move the anchor's own run to later that day.
			spec.StartAt = phase.Add(12 * time.Hour)
		}
	}
	spec.TimeZoneName = zone.String()
	regular := slices.Clone(spec.Calendars)
	if phase.After(now) {
		now = phase
	}
	for _, change := range clockChanges(now.In(zone)) {
		change.pinDay(&spec, regular)
		change.pinTimes(&spec, regular)
	}
	return spec
}

func periodCalendars(frequency config.Frequency, phase time.Time) []client.ScheduleCalendarSpec {
	c := atClock(phase)
	switch frequency {
	case config.Weekly:
		c.DayOfWeek = ranges(int(phase.Weekday()))
	case config.Monthly:
		c.DayOfMonth = ranges(phase.Day())
	}
	calendars := []client.ScheduleCalendarSpec{c}
	if frequency != config.Monthly {
		return calendars
	}
	// Temporal has no "last day", so each kind of shorter month gets a calendar.
	commonYears := []client.ScheduleRange{{Start: 2001, End: 2099, Step: 4}, {Start: 2002, End: 2099, Step: 4}, {Start: 2003, End: 2099, Step: 4}}
	for _, short := range []struct {
		days          int
		months, years []client.ScheduleRange
	}{{30, ranges(4, 6, 9, 11), nil}, {29, ranges(2), nil}, {28, ranges(2), commonYears}} {
		if short.days < phase.Day() {
			c.DayOfMonth, c.Month, c.Year = ranges(short.days), short.months, short.years
			calendars = append(calendars, c)
		}
	}
	return calendars
}

// cronCalendars stands in for Temporal's cron parser, which wants both day fields to match.
func cronCalendars(f config.CronFields) []client.ScheduleCalendarSpec {
	c := client.ScheduleCalendarSpec{
		Second: ranges(0), Minute: ranges(f.Minutes...), Hour: ranges(f.Hours...),
		DayOfMonth: ranges(f.Days...), Month: ranges(f.Months...), DayOfWeek: ranges(f.Weekdays...),
	}
	if !f.EitherDay {
		return []client.ScheduleCalendarSpec{c}
	}
	byDay, byWeekday := c, c
	byDay.DayOfWeek, byWeekday.DayOfMonth = nil, nil
	return []client.ScheduleCalendarSpec{byDay, byWeekday}
}

// ignoresZone reports whether f names the same instants in UTC, where no hour is repeated.
func ignoresZone(f config.CronFields, zone *time.Location, now time.Time) bool {
	for month := range 12 {
		if _, offset := now.AddDate(0, month, 0).In(zone).Zone(); offset%3600 != 0 {
			return false
		}
	}
	return len(f.Hours) == 24 && len(f.Days) == 31 && len(f.Months) == 12 && len(f.Weekdays) == 7
}

// clockChange is the stretch of the wall clock, from and including from, that
// a change skips or repeats. It is extended to the next full hour, as Temporal
// can lose a run in an hour that is repeated in part. Wall clock readings are
// held as times in UTC.
type clockChange struct {
	from, to time.Time
	zone     *time.Location
}

func clockChanges(now time.Time) []clockChange {
	var changes []clockChange
	end := now.AddDate(clockChangeYears, 0, 0)
	for t := now.AddDate(0, 0, -2); t.Before(end); t = t.Add(24 * time.Hour) {
		next := t.Add(24 * time.Hour)
		_, before := t.Zone()
		if _, after := next.Zone(); after != before {
			at, _ := next.ZoneBounds()
			wall := func(offset int) time.Time { return at.UTC().Add(time.Duration(offset) * time.Second) }
			to := wall(max(before, after)).Add(time.Hour - time.Second).Truncate(time.Hour)
			changes = append(changes, clockChange{wall(min(before, after)), to, now.Location()})
		}
	}
	return changes
}

// instant returns a time at which the clock shows wall. If it never does, the
// result shows another reading.
func (c clockChange) instant(wall time.Time) time.Time {
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, c.zone)
}

// pinDay settles by its date whether a day without a midnight has runs, as
// Temporal gives it the weekday of the day before.
func (c clockChange) pinDay(spec *client.ScheduleSpec, regular []client.ScheduleCalendarSpec) {
	if c.instant(c.from).Day() == c.from.Day() {
		return
	}
	times := onDate(regular[0], c.from)
	if matchesDate(regular, c.from) {
		spec.Calendars = append(spec.Calendars, times)
	} else {
		spec.Skip = append(spec.Skip, times)
	}
}

// pinTimes spells out the runs around the change. Left alone, Temporal drops a
// skipped time, fires twice for a repeated one, and in some zones fires again
// an hour after a time that is only close to the change.
func (c clockChange) pinTimes(spec *client.ScheduleSpec, regular []client.ScheduleCalendarSpec) {
	times := regular[0]
	if slices.Equal(times.Hour, []client.ScheduleRange{{Start: 0, End: 23}}) {
		return // An hourly sync has no run to make up for.
	}
	// Runs within the change become one, straight after it, or straight before
	// it if that keeps the date.
	moved := c.to
	if moved.Day() != c.from.Day() {
		moved = c.from.Add(-time.Minute)
	}
	first, end := c.from.Truncate(time.Hour), c.to.Add(time.Hour)
	runs, affected := map[time.Time]bool{}, false
	for t := first.Add(-time.Hour); t.Before(end.Add(time.Hour)); t = t.Add(time.Minute) {
		if !matchesDate(regular, t) || !allows(times.Hour, t.Hour()) || !allows(times.Minute, t.Minute()) {
			continue
		}
		affected = affected || t.Before(c.to)
		if t.Before(c.from) || !t.Before(c.to) {
			runs[t] = true
			continue
		}
		runs[moved] = true
		if at := c.instant(moved); at.Before(spec.StartAt) && spec.StartAt.Format(wallMinute) == t.Format(wallMinute) {
			spec.StartAt = at
		}
	}
	if !affected {
		return
	}
	for hour := first.Add(-time.Hour); hour.Before(end); hour = hour.Add(time.Hour) {
		var wanted, unwanted []int
		for minute := range 60 {
			if runs[hour.Add(time.Duration(minute)*time.Minute)] {
				wanted = append(wanted, minute)
			} else {
				unwanted = append(unwanted, minute)
			}
		}
		spec.Calendars = appendMinutes(spec.Calendars, times, hour, wanted)
		if !hour.Before(first) {
			spec.Skip = appendMinutes(spec.Skip, times, hour, unwanted)
		}
	}
}

const wallMinute = "2006-01-02 15:04"

// appendMinutes adds a calendar for some minutes of one hour, at c's second.
func appendMinutes(calendars []client.ScheduleCalendarSpec, c client.ScheduleCalendarSpec, hour time.Time, minutes []int) []client.ScheduleCalendarSpec {
	if len(minutes) == 0 {
		return calendars
	}
	c.Hour, c.Minute = ranges(hour.Hour()), ranges(minutes...)
	return append(calendars, onDate(c, hour))
}

func atClock(t time.Time) client.ScheduleCalendarSpec {
	return client.ScheduleCalendarSpec{Second: ranges(t.Second()), Minute: ranges(t.Minute()), Hour: ranges(t.Hour())}
}

// onDate returns c's times of day on one date alone.
func onDate(c client.ScheduleCalendarSpec, date time.Time) client.ScheduleCalendarSpec {
	c.Year, c.Month, c.DayOfMonth, c.DayOfWeek = ranges(date.Year()), ranges(int(date.Month())), ranges(date.Day()), nil
	return c
}

func matchesDate(calendars []client.ScheduleCalendarSpec, t time.Time) bool {
	return slices.ContainsFunc(calendars, func(c client.ScheduleCalendarSpec) bool {
		return allows(c.Year, t.Year()) && allows(c.Month, int(t.Month())) && allows(c.DayOfMonth, t.Day()) && allows(c.DayOfWeek, int(t.Weekday()))
	})
}

// allows takes a missing field for any value, as Temporal does in dates.
func allows(field []client.ScheduleRange, value int) bool {
	return field == nil || slices.ContainsFunc(field, func(r client.ScheduleRange) bool {
		return r.Start <= value && value <= r.End && (value-r.Start)%max(r.Step, 1) == 0
	})
}

// ranges packs ascending values.
func ranges(values ...int) []client.ScheduleRange {
	var packed []client.ScheduleRange
	for _, value := range values {
		if last := len(packed) - 1; last >= 0 && packed[last].End == value-1 {
			packed[last].End = value
		} else {
			packed = append(packed, client.ScheduleRange{Start: value, End: value})
		}
	}
	return packed
}
