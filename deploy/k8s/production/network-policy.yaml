apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: salvo-public
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: salvo }
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: grpc
  # The usual ports of Redis, Redis with TLS, and Sentinel. Put yours here, and add a `to`.
  egress:
    - ports:
        - port: 6379
        - port: 6380
        - port: 26379
