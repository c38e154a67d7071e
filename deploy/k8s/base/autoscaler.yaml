apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: salvo
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: salvo }
  minReplicas: 3
  maxReplicas: 20
  # A replica is one event loop, so it is full at about the one core that it requests.
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
  behavior:
    # Load reaches a new replica only as connections age, so adding more at once would overshoot.
    scaleUp:
      policies:
        - { type: Pods, value: 2, periodSeconds: 120 }
    # Each replica that leaves stops the clocks for some seconds.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - { type: Pods, value: 1, periodSeconds: 300 }
