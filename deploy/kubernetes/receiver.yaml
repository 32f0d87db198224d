apiVersion: apps/v1
kind: Deployment
metadata:
  name: foreshock-receiver
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: foreshock, app.kubernetes.io/component: receiver}
  template:
    metadata:
      labels: {app.kubernetes.io/name: foreshock, app.kubernetes.io/component: receiver}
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
        - name: receiver
          image: foreshock
          args: [serve, --no-worker, --host, 0.0.0.0]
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
          # Keeps answering until the ingress has stopped sending, since no forge repeats a delivery.
          lifecycle:
            preStop:
              exec: {command: [sleep, "10"]}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: foreshock
spec:
  selector: {app.kubernetes.io/name: foreshock, app.kubernetes.io/component: receiver}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: foreshock-receiver
spec:
  minAvailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: foreshock, app.kubernetes.io/component: receiver}
