apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: foreshock
spec:
  tls:
    - hosts: [foreshock.example.com]
      secretName: foreshock-tls
  rules:
    - host: foreshock.example.com
      http:
        # /metrics and /healthz stay inside the cluster.
        paths:
          - path: /webhooks
            pathType: Prefix
            backend:
              service:
                name: foreshock
                port: {name: http}
