apiVersion: batch/v1
kind: Job
metadata:
  name: salvo-load
spec:
  # A failed run is a result, and is not repeated.
  backoffLimit: 0
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: { app.kubernetes.io/name: salvo-load }
    spec:
      restartPolicy: Never
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: load
          image: salvo:0.2.0
          args: [load, --json, --matches, "1000", --seconds, "60"]
          envFrom:
            - secretRef: { name: salvo-load }
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: ca, mountPath: /etc/salvo/ca, readOnly: true }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 256Mi }
        - name: ca
          configMap: { name: salvo-ca, optional: true }
