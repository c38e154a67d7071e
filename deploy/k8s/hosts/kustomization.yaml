# The hosts, which run bots that were handed in. Apply it beside an overlay that sets SALVO_HOSTING=true.
# Needs the Secret `salvo-host`, with SALVO_SERVER and a SALVO_TOKEN of the scope host.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: salvo
resources:
  - deployment.yaml
  - network-policy.yaml
images:
  - { name: salvo, newName: salvo, newTag: 0.2.0 }
