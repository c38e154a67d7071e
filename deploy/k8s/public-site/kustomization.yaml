# Production, with the site and the rest of the HTTP port open to everyone on port 443.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: salvo
resources:
  - ../production
configMapGenerator:
  - name: salvo-settings
    behavior: merge
    literals:
      - SALVO_WEB=0.0.0.0:8051
      # Put the load balancer's public name here. The certificate must cover it.
      - SALVO_WEB_URL=https://salvo.example.org
patches:
  - target: { kind: Service, name: salvo-public }
    patch: |
      - { op: add, path: /spec/ports/-, value: { name: web, port: 443, targetPort: web } }
  - target: { kind: NetworkPolicy, name: salvo-public }
    patch: |
      - { op: add, path: /spec/ingress/0/ports/-, value: { port: web } }
