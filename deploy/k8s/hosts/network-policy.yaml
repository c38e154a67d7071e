# Nothing may reach a host, and a host may reach only the replicas' gRPC port and the cluster's DNS.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: salvo-host
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: salvo-host }
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: salvo }
      ports:
        - port: 50051
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: kube-system }
      ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
