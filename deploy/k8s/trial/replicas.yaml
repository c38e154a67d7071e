apiVersion: apps/v1
kind: Deployment
metadata:
  name: salvo
spec:
  template:
    spec:
      containers:
        - name: salvo
          env:
            - name: STORE_PASSWORD
              valueFrom:
                secretKeyRef: { name: salvo, key: store-password }
            - name: SALVO_REDIS
              value: redis://:$(STORE_PASSWORD)@salvo-store:6379
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: salvo
spec:
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: AverageValue, averageValue: 600m }
