apiVersion: v1
kind: Service
metadata:
  name: salvo-store
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: salvo-store }
  ports:
    - { name: redis, port: 6379, targetPort: redis }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: salvo-store
spec:
  serviceName: salvo-store
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: salvo-store }
  template:
    metadata:
      labels: { app.kubernetes.io/name: salvo-store }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: redis
          image: redis:7.4-alpine
          command: [redis-server]
          args: [
            --bind, 0.0.0.0, --port, "6379", --dir, /data, --requirepass, $(REDISCLI_AUTH),
            --appendonly, "yes", --appendfsync, always, --maxmemory, 512mb, --maxmemory-policy, noeviction,
            --save, "", --rdbcompression, "no",
          ]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: salvo, key: store-password }
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            exec:
              command: [redis-cli, -e, -p, "6379", ping]
            periodSeconds: 5
            timeoutSeconds: 3
          # Room beyond maxmemory, for running matches and for rewriting the append-only file.
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 1536Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 4Gi }
