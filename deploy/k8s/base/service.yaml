# Headless: its name resolves to every ready replica, and a client spreads its streams over them.
apiVersion: v1
kind: Service
metadata:
  name: salvo
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: salvo }
  ports:
    - { name: grpc, port: 50051, targetPort: grpc }
    - { name: web, port: 8051, targetPort: web }
