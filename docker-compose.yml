# The server on Postgres and Redis. Runners dial in, and the profile "runner" adds one. See docs/deployment.md.
name: parallax

services:
  server:
    build: .
    restart: unless-stopped
    init: true
    # The server gives a write that is under way 20 seconds.
    stop_grace_period: 30s
    # Also carries whatever a config file reads as ${NAME}.
    env_file: .env
    environment:
      DATABASE_URL: postgres://parallax:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/parallax
      REDIS_URL: redis://redis:6379
      PARALLAX_SECRET_KEY: ${PARALLAX_SECRET_KEY:?set it in .env}
      PARALLAX_PUBLIC_URL: ${PARALLAX_PUBLIC_URL:-http://127.0.0.1:${PARALLAX_PORT:-9370}}
      # Fixed inside the container. The host and port in .env say where it is published.
      PARALLAX_HOST: 0.0.0.0
      PARALLAX_PORT: 9370
      PARALLAX_DATA_DIR: /data
    ports:
      - host_ip: ${PARALLAX_HOST:-127.0.0.1}
        published: ${PARALLAX_PORT:-9370}
        target: 9370
    volumes:
      - server:/data
    networks: [default, runners]
    # Its own health check is in the Dockerfile.
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  runner:
    profiles: [runner]
    build: { context: ., target: runner }
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    # Docker's defaults forbid the namespaces and mounts that the agents' sandbox is made of.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    # It gets nothing else of .env, which holds the server's secrets.
    environment:
      PARALLAX_API_URL: http://server:9370
      PARALLAX_API_KEY: ${PARALLAX_RUNNER_KEY:-}
      PARALLAX_RUNNER_NAME: ${PARALLAX_RUNNER_NAME:-compose}
    volumes:
      - runner:/data
      - repositories:/repositories
    # Agents have the runner's network, so Postgres and Redis are not on it.
    networks: [runners]
    depends_on:
      server: { condition: service_healthy }

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: parallax
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that sets up a new database answers on the socket and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=parallax]
      interval: 5s
      timeout: 5s
      retries: 12

  # It holds only wake-ups, which the server makes again from Postgres, so it saves nothing.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, '', --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 5s
      retries: 12

networks:
  runners:

volumes:
  runner:
  repositories:
  server:
  postgres:
