# Workers for a Temporal cluster that you already have. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hubweave
labels:
  - pairs: {app.kubernetes.io/name: hubweave-worker}
    includeSelectors: true
resources:
  - deployment.yaml
  - disruption-budget.yaml
images:
  - name: hubweave-worker
    newName: hubweave-worker # where you pushed the image
    newTag: dev
# Their names end in a hash, so an edit rolls the pods, and a bad one stops at the first.
configMapGenerator:
  - name: hubweave
    files: [hubweave.yaml]
  - name: hubweave-temporal
    literals:
      - TEMPORAL_ADDRESS=temporal-frontend.temporal:7233
      - TEMPORAL_NAMESPACE=default
