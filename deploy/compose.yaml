# One node: the receiver and a worker in one container, with the queue in SQLite.
#
#   docker compose -f deploy/compose.yaml up --build
#
# Settings go in deploy/foreshock.env. Without any, the log shows a link that creates a GitHub App.
name: foreshock

services:
  foreshock:
    build: ..
    env_file:
      - path: foreshock.env
        required: false
    # For the proxy that ends TLS.
    ports: ["127.0.0.1:8000:8000"]
    volumes:
      - data:/var/lib/foreshock
      - cache:/var/cache/foreshock
    tmpfs: ["/tmp:size=2g"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s
    restart: unless-stopped

volumes:
  data:
  cache:
