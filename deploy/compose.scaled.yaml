# A receiver, workers and a PostgreSQL queue.
#
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16)    # once; keep it
#   docker compose -f deploy/compose.scaled.yaml up --build --scale worker=4
#
# The forges' settings go in deploy/foreshock.env.
name: foreshock-scaled

x-foreshock: &foreshock
  build: ..
  env_file: [foreshock.env]
  environment:
    FORESHOCK_QUEUE_URL: postgresql://foreshock:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@queue/foreshock
  depends_on:
    queue:
      condition: service_healthy
  tmpfs: ["/tmp:size=2g"]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s
  restart: unless-stopped

services:
  receiver:
    <<: *foreshock
    command: [serve, --no-worker, --host, 0.0.0.0]
    # For the proxy that ends TLS.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/var/lib/foreshock"]

  worker:
    <<: *foreshock
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    volumes: ["data:/var/lib/foreshock:ro", "cache:/var/cache/foreshock"]
    deploy:
      replicas: 2

  queue:
    image: postgres:17
    environment:
      POSTGRES_USER: foreshock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes: ["queue:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, foreshock]
      interval: 5s
    restart: unless-stopped

volumes:
  data:
  cache:
  queue:
