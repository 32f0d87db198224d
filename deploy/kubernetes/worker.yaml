apiVersion: apps/v1
kind: Deployment
metadata:
  name: foreshock-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: foreshock, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: foreshock, app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8000"}
    spec:
      automountServiceAccountToken: false
      # They would arrive as FORESHOCK_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: foreshock
          args: [worker, --host, 0.0.0.0, --port, "8000"]
          envFrom:
            - secretRef: {name: foreshock}
          ports:
            - {name: http, containerPort: 8000}
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Not /healthz: a restart does not bring the database back.
          livenessProbe:
            tcpSocket: {port: http}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            # Above FORESHOCK_CONCURRENCY times FORESHOCK_ANALYSIS_MEMORY, so that an analysis meets its own cap first.
            limits: {memory: 5Gi}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: cache, mountPath: /var/cache/foreshock}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 2Gi}
        # Above FORESHOCK_CACHE_SIZE, since a clone in use is not pruned.
        - name: cache
          emptyDir: {sizeLimit: 30Gi}
