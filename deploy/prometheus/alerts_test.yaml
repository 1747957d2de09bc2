rule_files: [alerts.yaml]
tests:
  - name: a healthy deployment is quiet
    interval: 1m
    input_series:
      - {series: 'hubweave_spool_up{name="hw",instance="a"}', values: 1+0x30}
      - {series: 'hubweave_sync_failing{name="hw",instance="a",sync="crm"}', values: 0+0x30}
      - {series: 'hubweave_sync_overdue{name="hw",instance="a",sync="crm"}', values: 0+0x30}
      - {series: 'hubweave_hubspot_daily_quota{name="hw",instance="a"}', values: 1000+0x30}
      - {series: 'hubweave_hubspot_daily_quota_left{name="hw",instance="a"}', values: 250+0x30}
      - {series: 'hubweave_hubspot_requests_total{name="hw",instance="a"}', values: 0+100x30}
      - {series: 'hubweave_hubspot_throttled_total{name="hw",instance="a"}', values: 0+4x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}

  - name: two workers raise one alert for a sync
    interval: 1m
    input_series:
      - {series: 'hubweave_sync_failing{name="hw",instance="a",sync="crm"}', values: 1+0x30}
      - {series: 'hubweave_sync_failing{name="hw",instance="b",sync="crm"}', values: 1+0x30}
      - {series: 'hubweave_sync_failing{name="hw",instance="b",sync="web"}', values: 0+0x30}
      - {series: 'hubweave_sync_overdue{name="hw",instance="a",sync="web"}', values: 1+0x30}
      - {series: 'hubweave_sync_overdue{name="hw",instance="b",sync="web"}', values: 1+0x30}
    alert_rule_test:
      - alertname: HubweaveSyncFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, name: hw, sync: crm}
            exp_annotations: {summary: The last run of crm failed. See hubweave status crm.}
      - alertname: HubweaveSyncOverdue
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, name: hw, sync: web}
            exp_annotations: {summary: web has had no success within its stale_after.}

  - name: one worker loses the spool, then both go
    interval: 1m
    input_series:
      - {series: 'hubweave_spool_up{name="hw",instance="a"}', values: 0+0x9 stale}
      - {series: 'hubweave_spool_up{name="hw",instance="b"}', values: 1+0x19 stale}
    alert_rule_test:
      - alertname: HubweaveSpoolUnreadable
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, name: hw, instance: a}
            exp_annotations: {summary: a cannot read the spool. Its log says why.}
      - {alertname: HubweaveNoWorker, eval_time: 24m, exp_alerts: []}
      - alertname: HubweaveNoWorker
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No worker answers, so nothing is synced and the other alerts are silent."}

  - name: HubSpot's limits
    interval: 1m
    input_series:
      - {series: 'hubweave_hubspot_daily_quota{name="hw",instance="a"}', values: 1000+0x30}
      - {series: 'hubweave_hubspot_daily_quota_left{name="hw",instance="a"}', values: 200+0x30}
      - {series: 'hubweave_hubspot_requests_total{name="hw",instance="a"}', values: 0+100x30}
      - {series: 'hubweave_hubspot_requests_total{name="hw",instance="b"}', values: 0+0x30}
      - {series: 'hubweave_hubspot_throttled_total{name="hw",instance="a"}', values: 0+10x30}
      - {series: 'hubweave_hubspot_throttled_total{name="hw",instance="b"}', values: 0+0x30}
    alert_rule_test:
      - alertname: HubweaveQuotaLow
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, name: hw}
            exp_annotations: {summary: 20% of HubSpot's daily quota was left at the last call.}
      - alertname: HubweaveThrottled
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, name: hw}
            exp_annotations: {summary: "HubSpot refuses 10% of requests. Lower hubspot.limits, or find what else uses the token."}
