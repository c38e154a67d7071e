apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: salvo-to-store
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: salvo }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: salvo-store }
      ports:
        - port: 6379
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: salvo-store
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: salvo-store }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: salvo }
      ports:
        - port: 6379
