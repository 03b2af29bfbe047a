apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../instance
nameSuffix: -beta
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/instance: beta
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - PUBLIC_URL=https://beta.baton.example.com
      - OIDC_ROLES=beta-reader=reader,beta-planner=planner,beta-builder=builder
