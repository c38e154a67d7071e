apiVersion: apps/v1
kind: Deployment
metadata:
  name: salvo
spec:
  # The autoscaler owns `replicas`. A new pod is in every DNS cache before an old one leaves.
  minReadySeconds: 30
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: salvo }
  template:
    metadata:
      labels: { app.kubernetes.io/name: salvo }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # Or every Service named salvo-… would add SALVO_* variables, which is where Salvo reads its settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: salvo }
      containers:
        - name: salvo
          image: salvo:0.2.0
          args: [serve]
          envFrom:
            - configMapRef: { name: salvo-settings }
          env:
            - name: SALVO_OPERATOR_TOKEN
              valueFrom:
                secretKeyRef: { name: salvo, key: operator-token }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: web, containerPort: 8051 }
            - { name: metrics, containerPort: 9464 }
          # Over HTTP, because the kubelet's gRPC probe does not speak TLS.
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
          # Slow to give up, so that a short loss of the store does not take every replica out of DNS.
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 4
          lifecycle:
            # Balancers stop sending new connections before the replica ends its streams.
            preStop:
              sleep: { seconds: 10 }
          # No CPU limit: throttling delays shots, and a replica that stalls stops every clock.
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
