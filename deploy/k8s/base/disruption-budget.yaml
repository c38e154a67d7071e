apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: salvo
spec:
  maxUnavailable: 1
  # Without its store no replica is ready, and that must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: salvo }
