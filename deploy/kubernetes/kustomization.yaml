# kubectl apply -k deploy/kubernetes
# To add a workspace, copy a folder in workspaces/, list it here, and give its host name a rule in ingress.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: baton
resources:
  - namespace.yaml
  - ingress.yaml
  - network-policy.yaml
  - workspaces/alpha
  - workspaces/beta
images:
  - name: baton
    newName: registry.example.com/baton
    newTag: 0.1.0
configMapGenerator:
  # One provider for all. A token's audience is a workspace's own address, so it opens no other.
  - name: identity
    literals:
      - OIDC_ISSUER=https://login.example.com/realms/team
      - OIDC_ROLES_CLAIM=roles
