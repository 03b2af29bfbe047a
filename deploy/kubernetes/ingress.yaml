apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: baton
spec:
  ingressClassName: traefik
  tls:
    - hosts: ["*.baton.example.com"]
      secretName: baton-tls
  # A host name each, not a path each: sign-in is discovered at /.well-known/, and cookies belong to a host.
  rules:
    - host: alpha.baton.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: baton-alpha
                port:
                  name: http
    - host: beta.baton.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: baton-beta
                port:
                  name: http
