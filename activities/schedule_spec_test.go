package activities

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	schedulepb "go.temporal.io/api/schedule/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/server/service/worker/scheduler"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"pgregory.net/rapid"

	"github.com/hubweave/hubweave/pkg/config"
)

var (
	specNow = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	// Between them these change by 30, 60 and 120 minutes, east and west of
	// Greenwich, on either side of midnight, and off the hour.
	specZones = []string{
		"UTC", "Asia/Kolkata", "Europe/Berlin", "Europe/London", "America/New_York", "Australia/Lord_Howe",
		"America/Havana", "America/Santiago", "America/Nuuk", "Atlantic/Azores", "Africa/Cairo", "Asia/Beirut",
		"Africa/Casablanca", "Pacific/Chatham", "Antarctica/Troll", "America/St_Johns",
	}
)

func specZone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	require.NoError(t, err)
	return zone
}

// wireCalendars fills in the SDK's defaults for dates.
func wireCalendars(calendars []client.ScheduleCalendarSpec) (out []*schedulepb.StructuredCalendarSpec) {
	field := func(in []client.ScheduleRange, fallback ...*schedulepb.Range) (out []*schedulepb.Range) {
		if in == nil {
			return fallback
		}
		for _, r := range in {
			out = append(out, &schedulepb.Range{Start: int32(r.Start), End: int32(r.End), Step: int32(r.Step)})
		}
		return out
	}
	for _, c := range calendars {
		out = append(out, &schedulepb.StructuredCalendarSpec{
			Second: field(c.Second), Minute: field(c.Minute), Hour: field(c.Hour), Year: field(c.Year),
			DayOfMonth: field(c.DayOfMonth, &schedulepb.Range{Start: 1, End: 31}),
			Month:      field(c.Month, &schedulepb.Range{Start: 1, End: 12}),
			DayOfWeek:  field(c.DayOfWeek, &schedulepb.Range{End: 6}),
		})
	}
	return out
}

// serverNext returns the server's own answer to when s next fires after a time.
func serverNext(t *testing.T, s config.Schedule, anchor time.Time) func(time.Time) time.Time {
	t.Helper()
	spec := scheduleSpec(s, anchor, specNow)
	wire := &schedulepb.ScheduleSpec{
		StructuredCalendar: wireCalendars(spec.Calendars), ExcludeStructuredCalendar: wireCalendars(spec.Skip),
		StartTime: timestamppb.New(spec.StartAt), TimezoneName: spec.TimeZoneName,
	}
	for _, i := range spec.Intervals {
		wire.Interval = append(wire.Interval, &schedulepb.IntervalSpec{Interval: durationpb.New(i.Every), Phase: durationpb.New(i.Offset)})
	}
	unlimited := func() int { return 0 }
	compiled, err := scheduler.NewSpecBuilder(unlimited, unlimited).NewCompiledSpec(wire)
	require.NoError(t, err)
	return func(after time.Time) time.Time {
		result, err := compiled.GetNextTime("", after)
		require.NoError(t, err)
		if result.Next.IsZero() {
			return time.Time{}
		}
		require.True(t, result.Next.After(after), "%s goes back after %s", s, after)
		return result.Next.In(s.TimeZone)
	}
}

func TestScheduleSpecFirstTimes(t *testing.T) {
	anchor := specNow.Add(1500 * time.Millisecond)
	for _, c := range []struct {
		config.Schedule
		zone, start string
		want        []string
	}{
		{config.Schedule{Frequency: config.Once}, "Europe/Berlin", "2027-10-31T02:30:00+02:00", []string{"10-31 02:30:00+02", "never"}},
		{config.Schedule{Frequency: config.Interval, Every: 7 * time.Hour}, "UTC", "", []string{"01-02 19:00:01+00", "01-03 02:00:01+00"}},
		{config.Schedule{Frequency: config.Interval, Every: 6 * time.Hour}, "UTC", "2020-05-05T01:15:00Z", []string{"01-02 13:15:00+00"}},
		{config.Schedule{Frequency: config.Interval, Every: 24 * time.Hour}, "Europe/Berlin", "2027-03-27T02:30:00+01:00", []string{"03-27 02:30:00+01", "03-28 03:30:00+02"}},
		{config.Schedule{Frequency: config.Daily}, "Europe/Berlin", "", []string{"01-03 13:00:01+01", "01-04 13:00:01+01"}},
		{config.Schedule{Frequency: config.Daily}, "Europe/Berlin", "2027-03-27T02:30:00+01:00", []string{"03-27 02:30:00+01", "03-28 03:00:00+02", "03-29 02:30:00+02"}},
		{config.Schedule{Frequency: config.Daily}, "America/Santiago", "2027-04-03T23:30:00-03:00", []string{"04-03 22:59:00-03", "04-04 23:30:00-04"}},
		{config.Schedule{Frequency: config.Weekly}, "UTC", "2026-12-01T05:00:00Z", []string{"01-05 05:00:00+00", "01-12 05:00:00+00"}},
		{config.Schedule{Frequency: config.Cron, Cron: "0 2 13 * fri"}, "UTC", "", []string{"01-08 02:00:00+00", "01-13 02:00:00+00", "01-15 02:00:00+00"}},
		{config.Schedule{Frequency: config.Cron, Cron: "0 2 */2 * fri"}, "UTC", "", []string{"01-15 02:00:00+00", "01-29 02:00:00+00"}},
		{config.Schedule{Frequency: config.Cron, Cron: "15,30 2,3 * * *"}, "Europe/Berlin", "2027-10-31T00:00:00+02:00", []string{"10-31 03:00:00+01", "10-31 03:15:00+01", "10-31 03:30:00+01", "11-01 02:15:00+01"}},
		{config.Schedule{Frequency: config.Cron, Cron: "*/30 * * * *"}, "Europe/Berlin", "2027-10-31T02:00:00+02:00", []string{"10-31 02:00:00+02", "10-31 02:30:00+02", "10-31 02:00:00+01", "10-31 02:30:00+01", "10-31 03:00:00+01"}},
	} {
		c.TimeZone = specZone(t, c.zone)
		if c.start != "" {
			start, err := time.Parse(time.RFC3339, c.start)
			require.NoError(t, err)
			c.Start = start.In(c.TimeZone)
		}
		next, at := serverNext(t, c.Schedule, anchor), specNow
		for _, want := range c.want {
			got := "never"
			if at = next(at); !at.IsZero() {
				got = at.Format("01-02 15:04:05-07")
			}
			require.Equal(t, want, got, c.String())
		}
	}
}

// requireOneRunPerDueDate walks s for some years. Each date that due accepts
// must have one run, at the start's time of day unless the clocks change then.
func requireOneRunPerDueDate(t *testing.T, s config.Schedule, years int, due func(date time.Time) bool) {
	t.Helper()
	next, last := serverNext(t, s, specNow), specNow
	first := time.Date(s.Start.Year(), s.Start.Month(), s.Start.Day(), 0, 0, 0, 0, time.UTC)
	for date := first; date.Year() < first.Year()+years; date = date.AddDate(0, 0, 1) {
		if !due(date) {
			continue
		}
		run := next(last)
		require.Equal(t, date.Format(time.DateOnly), run.Format(time.DateOnly), "%s fired at %s", s, run)
		if run.Format(time.TimeOnly) != s.Start.Format(time.TimeOnly) {
			_, before := run.Add(-150 * time.Minute).Zone()
			_, after := run.Add(150 * time.Minute).Zone()
			require.NotEqual(t, before, after, "%s fired at %s", s, run)
		}
		// The server may wake at any time, and must come to the same answer.
		if _, change := last.ZoneBounds(); !change.IsZero() && change.Before(run.Add(3*time.Hour)) {
			for wake := change.Add(-3 * time.Hour); wake.Before(change.Add(3 * time.Hour)); wake = wake.Add(13 * time.Minute) {
				if wake.After(last) && wake.Before(run) {
					require.Equal(t, run, next(wake), "%s, asked at %s", s, wake)
				}
			}
		}
		last = run
	}
}

func dueDates(s config.Schedule) func(time.Time) bool {
	return func(date time.Time) bool {
		switch s.Frequency {
		case config.Weekly:
			return date.Weekday() == s.Start.Weekday()
		case config.Monthly:
			return date.Day() == min(s.Start.Day(), date.AddDate(0, 1, -date.Day()+1).AddDate(0, 0, -1).Day())
		case config.Cron:
			return date.Day() == s.Start.Day() || date.Weekday() == s.Start.Weekday()
		}
		return true
	}
}

func TestScheduleSpecMonthEnds(t *testing.T) {
	zone := specZone(t, "Europe/Berlin")
	for day := 28; day <= 31; day++ {
		s := config.Schedule{Frequency: config.Monthly, TimeZone: zone, Start: time.Date(2027, 1, day, 2, 30, 0, 0, zone)}
		requireOneRunPerDueDate(t, s, clockChangeYears, dueDates(s))
	}
}

func TestScheduleSpecWeekendNightsInEveryZone(t *testing.T) {
	for _, name := range specZones {
		zone := specZone(t, name)
		// From Saturday evening to Sunday morning.
		for minutes := 22 * 60; minutes <= 29*60; minutes += 15 {
			s := config.Schedule{Frequency: config.Weekly, TimeZone: zone, Start: time.Date(2027, 1, 9, 0, minutes, 0, 0, zone)}
			requireOneRunPerDueDate(t, s, 1, dueDates(s))
		}
	}
}

func TestScheduleSpecRunsOncePerDueDate(t *testing.T) {
	schedules := rapid.Custom(func(r *rapid.T) config.Schedule {
		zone := specZone(t, rapid.SampledFrom(specZones).Draw(r, "zone"))
		s := config.Schedule{TimeZone: zone}
		s.Frequency = rapid.SampledFrom([]config.Frequency{config.Daily, config.Weekly, config.Monthly, config.Cron}).Draw(r, "frequency")
		s.Start = time.Date(2027, 1, rapid.IntRange(5, 31).Draw(r, "day"), rapid.IntRange(-2, 5).Draw(r, "hour"),
			rapid.IntRange(0, 59).Draw(r, "minute"), rapid.IntRange(0, 59).Draw(r, "second"), 0, zone)
		if s.Frequency == config.Cron {
			s.Start = s.Start.Truncate(time.Minute)
			s.Cron = fmt.Sprintf("%d %d %d * %d", s.Start.Minute(), s.Start.Hour(), s.Start.Day(), s.Start.Weekday())
		}
		return s
	})
	for seed := range 100 {
		s := schedules.Example(seed)
		years := 2
		if s.Frequency == config.Monthly {
			years = clockChangeYears
		}
		requireOneRunPerDueDate(t, s, years, dueDates(s))
	}
}
