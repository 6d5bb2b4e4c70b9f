# Workers for an existing Temporal cluster and S3 bucket. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: forewarn
resources: [namespace.yaml, worker.yaml, network-policy.yaml]
images:
  - name: forewarn
    newName: registry.example.org/forewarn
    newTag: 0.1.0
configMapGenerator:
  - name: forewarn
    literals:
      - FOREWARN_TEMPORAL=temporal-frontend.temporal:7233
      - FOREWARN_NAMESPACE=default
      - FOREWARN_STORE=s3://forewarn/store
