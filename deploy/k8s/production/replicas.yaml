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
            - name: SALVO_REDIS
              valueFrom:
                secretKeyRef: { name: salvo, key: store-url }
          volumeMounts:
            - { name: tls, mountPath: /etc/salvo/tls, readOnly: true }
            - { name: store-tls, mountPath: /etc/salvo/store, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: salvo-tls, defaultMode: 0440 }
        - name: store-tls
          secret: { secretName: salvo-store-tls, defaultMode: 0440, optional: true }
