# Only the ingress controller reaches a workspace, which is what makes TRUST_PROXY=1 safe.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-from-ingress
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: traefik
      ports:
        - port: http
