# What every installation has. An overlay adds the store, and the choice between TLS and plain text.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: salvo
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - network-policy.yaml
# The generated name changes with the contents, so a changed setting restarts the replicas one by one.
configMapGenerator:
  - name: salvo-settings
    literals:
      - SALVO_LISTEN=0.0.0.0:50051
      - SALVO_METRICS=0.0.0.0:9464
      - SALVO_REGISTRATION=invitation
      - SALVO_CONNECTION_AGE=10m
