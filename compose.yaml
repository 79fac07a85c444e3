services:
  console:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 60s
    # On loopback, for a proxy that adds TLS.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["./pipelines:/pipelines:ro"]
    environment:
      HITL_DATABASE_URL: postgresql://hitl:${POSTGRES_PASSWORD:?Set it in .env}@database/hitl
      HITL_SECRET_KEY: ${HITL_SECRET_KEY:?Set it in .env}
      HITL_URL: ${HITL_URL:-http://127.0.0.1:8000}
      HITL_PROXIES: ${HITL_PROXIES:-0}
      HITL_OUTBOUND_ALLOW: ${HITL_OUTBOUND_ALLOW:-}
      HITL_METRICS_TOKEN: ${HITL_METRICS_TOKEN:-}
      HITL_LOG_LEVEL: info
      HITL_LOG_FORMAT: json
    depends_on:
      database: {condition: service_healthy}

  database:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    volumes: ["database:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: hitl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "hitl"]
      interval: 2s
      retries: 30

volumes:
  database:
