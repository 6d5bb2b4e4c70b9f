apiVersion: v1
kind: ServiceAccount
metadata:
  name: forewarn
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: forewarn-worker
spec:
  replicas: 2
  # Workers of two builds refuse each other's tasks, so they must not overlap.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: forewarn}
  template:
    metadata:
      labels: {app.kubernetes.io/name: forewarn}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      serviceAccountName: forewarn
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: forewarn
          args: [worker, --log-format=json, "--listen=:9464", --memory-limit=3500MiB]
          envFrom:
            - configMapRef: {name: forewarn}
            - secretRef: {name: forewarn, optional: true}
          ports:
            - {name: metrics, containerPort: 9464}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: forewarn-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: forewarn}
