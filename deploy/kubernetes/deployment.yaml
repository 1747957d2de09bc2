apiVersion: apps/v1
kind: Deployment
metadata:
  name: hubweave-worker
spec:
  replicas: 3
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: hubweave-worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hubweave-worker}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: hubweave-worker}
      containers:
        - name: worker
          image: hubweave-worker
          envFrom:
            - configMapRef: {name: hubweave-temporal}
            # For TEMPORAL_API_KEY, or the TEMPORAL_TLS_* settings.
            - secretRef: {name: hubweave-temporal, optional: true}
          ports:
            - {name: monitor, containerPort: 9090}
          # The port opens once Temporal and the spool have answered.
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/hubweave, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        # As a file, unlike as variables, a rotated secret reaches running workers.
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: hubweave}
              - secret:
                  name: hubweave
                  items: [{key: .env, path: .env}]
        # Passing copies of the spool's files.
        - name: tmp
          emptyDir: {sizeLimit: 10Gi}
