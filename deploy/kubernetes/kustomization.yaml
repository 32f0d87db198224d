# Needs a PostgreSQL database, and a Secret with the settings, FORESHOCK_QUEUE_URL among them:
#
#   kubectl create secret generic foreshock --from-env-file=deploy/foreshock.env
#   kubectl apply -k deploy/kubernetes
#
# First name your image below, and your host in ingress.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - receiver.yaml
  - worker.yaml
  - ingress.yaml
images:
  - name: foreshock
    newName: registry.example.com/foreshock
    newTag: 0.1.0
