package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestScheduleTextAndStaleAfter(t *testing.T) {
	const berlin = ", time_zone: Europe/Berlin"
	for keys, want := range map[string]struct {
		text  string
		hours float64
	}{
		"frequency: once":                                    {"once", 0},
		"start: 2027-01-05T02:00:07":                         {"once at 2027-01-05 02:00:07 UTC", 0},
		"frequency: daily, start: 2027-01-05T02:00" + berlin: {"daily from 2027-01-05 02:00 Europe/Berlin", 36},
		"start: 2027-10-31T02:30+02:00" + berlin:             {"once at 2027-10-31 02:30+02:00 Europe/Berlin", 0},
		"start: 2027-10-31T02:30+01:00" + berlin:             {"once at 2027-10-31 02:30 Europe/Berlin", 0},
		"frequency: weekly" + berlin:                         {"weekly in Europe/Berlin", 252},
		"frequency: monthly":                                 {"monthly", 1116},
		"frequency: 36h":                                     {"every 1d12h", 54},
		"frequency: 330s, stale_after: 2d":                   {"every 5m30s", 48},
		`frequency: "0 2 * * MON-FRI"`:                       {`cron "0 2 * * mon-fri" in UTC`, 108},
		`frequency: "*/20 * * * *"`:                          {`cron "*/20 * * * *" in UTC`, 0.5},
		`frequency: "0 1,23 * * *"`:                          {`cron "0 1,23 * * *" in UTC`, 33},
		`frequency: "0 0 13 * fri"`:                          {`cron "0 0 13 * fri" in UTC`, 252},
		`frequency: "0 0 29 2 *"`:                            {`cron "0 0 29 2 *" in UTC`, 1461 * 36},
	} {
		s := load(t, head+"  crm: {objects: deals, "+keys+"}", "").Syncs[0]
		require.Equal(t, want.text, s.Schedule.String(), keys)
		require.InDelta(t, want.hours, s.StaleAfter.Hours(), 0, keys)
	}
	require.Positive(t, Schedule{Frequency: Interval, Every: 99999 * 24 * time.Hour}.staleAfter())
}

func TestStartThatCannotBeKept(t *testing.T) {
	for keys, want := range map[string]string{
		"start: 2027-03-28T02:30, time_zone: Europe/Berlin": "the clocks in Europe/Berlin skip this time",
		"start: 2027-03-14, time_zone: America/Havana":      "skip this time",
		"start: 2207-01-05": "1970 to 2099",
	} {
		_, err := Load(write(t, t.TempDir(), FileName, head+"  crm: {objects: deals, "+keys+"}"))
		require.ErrorContains(t, err, want)
	}
}
