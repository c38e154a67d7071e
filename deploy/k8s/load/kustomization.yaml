# No overlay includes this: applying it starts a load test.
# Needs the Secret `salvo-load`, with SALVO_SERVER and SALVO_TOKEN.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: salvo
resources:
  - job.yaml
images:
  - { name: salvo, newName: salvo, newTag: 0.2.0 }
