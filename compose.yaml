# docker compose up --build --wait && docker compose logs web
# Settings go in a file named .env beside this one. docs/docker.md has the rest.

name: throughline

x-throughline: &throughline
  build:
    context: .
    args:
      THROUGHLINE_EMBEDDER: ${THROUGHLINE_EMBEDDER:-}
      THROUGHLINE_EMBEDDER_URL: ${THROUGHLINE_EMBEDDER_URL:-}
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://throughline@/throughline?host=/var/run/postgresql
    THROUGHLINE_SECRET_KEY_FILE: /var/lib/throughline-key/secret-key
    THROUGHLINE_ALLOWED_HOSTS: ${THROUGHLINE_ALLOWED_HOSTS:-localhost}
  volumes:
    - socket:/var/run/postgresql:ro
    - key:/var/lib/throughline-key:ro
  depends_on:
    prepare:
      condition: service_completed_successfully
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # It has no network and so needs no password: only a container that mounts its socket can reach it.
  database:
    image: pgvector/pgvector:pg18-trixie
    network_mode: none
    command:
      - postgres
      - --max_connections=200
      - --jit=off
      # Failed statements and their errors quote what people said.
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
      - --log_checkpoints=off
    environment:
      POSTGRES_USER: throughline
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - database:/var/lib/postgresql
      - socket:/var/run/postgresql
    shm_size: 256mb
    healthcheck:
      # Over its own loopback, because the server that sets up a new database answers on the socket too.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=throughline]
      interval: 5s
      start_period: 2m
    restart: unless-stopped

  # Migrates the database, makes the secret key if there is none, and exits.
  prepare:
    <<: *throughline
    command: [throughline, prepare]
    volumes:
      - socket:/var/run/postgresql:ro
      - key:/var/lib/throughline-key
    depends_on:
      database:
        condition: service_healthy
    restart: "no"

  web:
    <<: *throughline
    # The same port inside and out, so that the sign-in link that it prints is right.
    command: [throughline, start, --only, web, --host, 0.0.0.0, --port, "${WEB_PORT:-8000}"]
    ports:
      - "127.0.0.1:${WEB_PORT:-8000}:${WEB_PORT:-8000}"
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          web = HTTPConnection("127.0.0.1", ${WEB_PORT:-8000})
          web.request("GET", "/healthz")
          raise SystemExit(web.getresponse().status != 200)
      interval: 10s
      timeout: 10s
      start_period: 5m

  workers:
    <<: *throughline
    command: [throughline, start, --only, workers]

volumes:
  database:
  key:
  socket:
