# Policies add up: each overlay opens the way to its store, and production lets in players from outside.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: salvo
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: salvo }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {}
      ports:
        - port: grpc
        - port: web
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
      ports:
        - port: metrics
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
