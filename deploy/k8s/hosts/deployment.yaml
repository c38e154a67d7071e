# Strangers' code runs in these pods, so they hold neither the store's address nor the operator's token.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: salvo-host
spec:
  replicas: 2
  # A host that cannot prove its sandbox exits, so a new pod must last a while before an old one leaves.
  minReadySeconds: 30
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: salvo-host }
  template:
    metadata:
      labels: { app.kubernetes.io/name: salvo-host }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      # For nodes that you set aside for hosts. Add a nodeSelector to keep the hosts on them.
      tolerations:
        - { key: salvo-host, operator: Exists, effect: NoSchedule }
      containers:
        - name: host
          image: salvo:0.2.0
          args: [host]
          envFrom:
            - secretRef: { name: salvo-host }
          # A bot is charged only for its own CPU time, so throttling slows games and loses none.
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { cpu: "2", memory: 6Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: ca, mountPath: /etc/salvo/ca, readOnly: true }
      volumes:
        # The unpacked bundles.
        - name: tmp
          emptyDir: { sizeLimit: 24Gi }
        - name: ca
          configMap: { name: salvo-ca, optional: true }
