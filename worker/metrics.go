package worker

import (
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/pkg/report"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("hubweave_"+name, help, labels, nil)
}

// These are the process's own.
var (
	requests   = describe("hubspot_requests_total", "Requests that this process has sent to HubSpot.")
	throttled  = describe("hubspot_throttled_total", "Those of them that drew a 429.")
	budgetHeld = describe("budget_held", "1 while this process holds HubSpot's rate limits.")
	spoolUp    = describe("spool_up", "1 if this process can read the spool.")
)

// These come from the spool, so every worker shows the same.
var (
	dailyQuota  = describe("hubspot_daily_quota", "The account's calls a day.")
	quotaLeft   = describe("hubspot_daily_quota_left", "How many were left when a run last called HubSpot.")
	failing     = describe("sync_failing", "1 if the last run failed.", "sync")
	overdue     = describe("sync_overdue", "1 if there has been no success within stale_after.", "sync")
	lastSuccess = describe("sync_last_success_timestamp_seconds", "When a run last succeeded.", "sync")
	runTime     = describe("run_duration_seconds", "How long the last run took.", "sync")
	runRequests = describe("run_requests", "The last run's requests to HubSpot.", "sync")
	tableAge    = describe("table_age_seconds", "The time since the reading of the table's data began.", "sync", "schema", "table")
	tableRows   = describe("table_rows", "The rows that the table was last published with.", "sync", "schema", "table")
)

// metrics reads its figures at each scrape.
type metrics struct{ *Service }

// Describe names none, since which there are depends on the spool.
func (metrics) Describe(chan<- *prometheus.Desc) {}

func (m metrics) Collect(out chan<- prometheus.Metric) {
	meter, g := &m.Connections.Meter, gauges(out)
	out <- prometheus.MustNewConstMetric(requests, prometheus.CounterValue, float64(meter.Requests()))
	out <- prometheus.MustNewConstMetric(throttled, prometheus.CounterValue, float64(meter.Throttled()))
	g.flag(budgetHeld, m.spends.Load() || !m.Cluster)
	quota, err := report.LastQuota(m.Connections.Spool())
	if quota.Daily > 0 {
		g.set(dailyQuota, float64(quota.Daily))
		g.set(quotaLeft, float64(quota.Left))
	}
	for _, job := range m.Connections.Config().Jobs() {
		if err == nil {
			err = m.collectJob(g, job)
		}
	}
	if g.flag(spoolUp, err == nil); err != nil {
		slog.Error("The metrics could not be read from the spool.", "error", err)
	}
}

func (m metrics) collectJob(g gauges, job config.Job) error {
	state, err := report.SyncOf(m.Connections.Spool(), job.Name, job.Schedule.Start, job.StaleAfter)
	if err != nil || state.Status == report.Archived {
		return err
	}
	g.flag(failing, state.Failing(), job.Name)
	g.flag(overdue, state.Overdue, job.Name)
	if !state.LastSuccess.IsZero() {
		g.set(lastSuccess, float64(state.LastSuccess.Unix()), job.Name)
	}
	if run := state.LastRun; run != nil {
		g.set(runTime, run.Took().Seconds(), job.Name)
		g.set(runRequests, float64(run.Requests), job.Name)
	}
	tables, err := report.Tables(m.Connections.Spool(), job.Name)
	for _, t := range tables {
		if t.Status == report.Stale {
			continue // it is meant to age
		}
		if !t.FreshAsOf.IsZero() {
			g.set(tableAge, time.Since(t.FreshAsOf).Seconds(), job.Name, t.Schema, t.Name)
		}
		if t.Rows != nil {
			g.set(tableRows, float64(*t.Rows), job.Name, t.Schema, t.Name)
		}
	}
	return err
}

type gauges chan<- prometheus.Metric

func (g gauges) set(gauge *prometheus.Desc, value float64, labels ...string) {
	g <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...)
}

func (g gauges) flag(gauge *prometheus.Desc, holds bool, labels ...string) {
	value := 0.0
	if holds {
		value = 1
	}
	g.set(gauge, value, labels...)
}
