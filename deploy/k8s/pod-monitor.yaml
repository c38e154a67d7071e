# For the Prometheus Operator, which ignores the pods' annotations. Other clusters do not know this kind.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: salvo
  namespace: salvo
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: { app.kubernetes.io/name: salvo }
  podMetricsEndpoints:
    - { port: metrics, interval: 15s }
