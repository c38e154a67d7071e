# Balances connections, and leaves TLS to the replicas, so no proxy's time limit applies to a stream.
apiVersion: v1
kind: Service
metadata:
  name: salvo-public
spec:
  type: LoadBalancer
  # Keeps each caller's address, by which registrations are limited, unless the balancer is a proxy.
  externalTrafficPolicy: Local
  selector: { app.kubernetes.io/name: salvo }
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
