# Workers only call out. Nothing but the metrics' collector needs to reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: forewarn-worker
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: forewarn}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - port: metrics
