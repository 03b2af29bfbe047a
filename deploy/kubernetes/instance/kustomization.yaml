# What every workspace has: one process, one volume and one service.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - volume.yaml
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/name: baton
configMapGenerator:
  - name: settings
    literals:
      - TRUST_PROXY=1
