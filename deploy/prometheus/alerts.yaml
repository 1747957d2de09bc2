# Every worker reports the same for what comes from the spool, so max makes one alert of them.
groups:
  - name: hubweave
    rules:
      # With several deployments in one Prometheus, copy this for each, with {name="…"}.
      - alert: HubweaveNoWorker
        expr: absent(hubweave_spool_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker answers, so nothing is synced and the other alerts are silent.

      - alert: HubweaveSpoolUnreadable
        expr: hubweave_spool_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read the spool. Its log says why."

      - alert: HubweaveSyncOverdue
        expr: max by (name, sync) (hubweave_sync_overdue) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.sync }} has had no success within its stale_after."

      - alert: HubweaveSyncFailing
        expr: max by (name, sync) (hubweave_sync_failing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The last run of {{ $labels.sync }} failed. See hubweave status {{ $labels.sync }}."

      # By default runs wait when a fifth is left.
      - alert: HubweaveQuotaLow
        expr: max by (name) (hubweave_hubspot_daily_quota_left) / max by (name) (hubweave_hubspot_daily_quota) < 0.25
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of HubSpot's daily quota was left at the last call."

      - alert: HubweaveThrottled
        expr: >
          sum by (name) (rate(hubweave_hubspot_throttled_total[10m]))
          / sum by (name) (rate(hubweave_hubspot_requests_total[10m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "HubSpot refuses {{ $value | humanizePercentage }} of requests. Lower hubspot.limits, or find what else uses the token."
