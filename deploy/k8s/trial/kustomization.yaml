# Two small replicas and one Redis with a volume, in plain text, reachable only within the namespace.
# Needs the Secret `salvo`, with operator-token and store-password.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: salvo
resources:
  - ../base
  - store.yaml
  - network-policy.yaml
images:
  - { name: salvo, newName: salvo, newTag: 0.2.0 }
configMapGenerator:
  - name: salvo-settings
    behavior: merge
    literals:
      - SALVO_PLAINTEXT=true
      - SALVO_WEB=0.0.0.0:8051
      # Where `kubectl port-forward` shows the site.
      - SALVO_WEB_URL=http://127.0.0.1:8051
patches:
  - path: replicas.yaml
