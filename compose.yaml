# A team's server. docs/team-server.md says how to start it.
services:
  ragauge:
    build: .
    environment:
      RAGAUGE_TOKEN: ${RAGAUGE_TOKEN:?set it in .env, for example to the output of openssl rand -hex 24}
      RAGAUGE_STORE: postgresql://ragauge@postgres/ragauge
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      RAGAUGE_NOTIFY: ${RAGAUGE_NOTIFY:-}
    ports:
      # The token travels in clear over HTTP, so other machines should come through a TLS proxy.
      - ${RAGAUGE_BIND:-127.0.0.1}:4318:4318
    volumes:
      - ragauge:/data
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 20s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: ragauge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "ragauge"]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  ragauge:
  postgres:
