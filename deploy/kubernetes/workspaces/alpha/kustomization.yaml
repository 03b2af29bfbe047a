apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../instance
nameSuffix: -alpha
labels:
  - includeSelectors: true
    pairs:
      app.kubernetes.io/instance: alpha
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - PUBLIC_URL=https://alpha.baton.example.com
      - OIDC_ROLES=alpha-reader=reader,alpha-planner=planner,alpha-builder=builder
