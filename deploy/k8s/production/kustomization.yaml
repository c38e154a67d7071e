# Replicas with TLS behind a load balancer, over a Sentinel or a Cluster that already exists.
# Needs the Secrets `salvo` (operator-token, store-url) and `salvo-tls`, and may have `salvo-store-tls`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: salvo
resources:
  - ../base
  - load-balancer.yaml
  - network-policy.yaml
images:
  - { name: salvo, newName: salvo, newTag: 0.2.0 }
configMapGenerator:
  - name: salvo-settings
    behavior: merge
    literals:
      - SALVO_TLS_CERT=/etc/salvo/tls/tls.crt
      - SALVO_TLS_KEY=/etc/salvo/tls/tls.key
      # Suits a store with two replicas of each primary. docs/store.md says what each number can lose.
      - SALVO_WAIT_REPLICAS=1
patches:
  - path: replicas.yaml
