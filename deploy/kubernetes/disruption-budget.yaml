apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hubweave-worker
spec:
  maxUnavailable: 1
  # An outage of Temporal makes every worker unready, which should not block a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: hubweave-worker}
