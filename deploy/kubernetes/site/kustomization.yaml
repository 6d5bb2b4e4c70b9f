# A hospital's own worker in a multi-site study. It has its own task queue and store, reads only the
# allowed location, and reaches the coordinator's Temporal with the certificate in the secret temporal-tls.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
configMapGenerator:
  - name: forewarn
    namespace: forewarn
    behavior: merge
    literals:
      - FOREWARN_TEMPORAL=temporal.example.org:7233
      - FOREWARN_TASK_QUEUE=site-north
      - FOREWARN_STORE=s3://north-forewarn/store
      - FOREWARN_TLS_CA=/tls/ca.crt
      - FOREWARN_TLS_CERT=/tls/tls.crt
      - FOREWARN_TLS_KEY=/tls/tls.key
patches:
  - target: {kind: Deployment, name: forewarn-worker}
    patch: |
      - {op: replace, path: /spec/replicas, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--allow=s3://north-exports/icu"}
      - {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: tls, mountPath: /tls, readOnly: true}}
      - {op: add, path: /spec/template/spec/volumes/-, value: {name: tls, secret: {secretName: temporal-tls}}}
