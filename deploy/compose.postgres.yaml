# The services on PostgreSQL, two replicas of each:
#   docker compose -f compose.yaml -f deploy/compose.postgres.yaml up
# The password goes into a URL, so keep it to letters and digits.
x-url: &url postgresql://dayloom:${DAYLOOM_COMPOSE_POSTGRES_PASSWORD:?set it in .env}@postgres/dayloom

x-replicated: &replicated
  depends_on:
    postgres: {condition: service_healthy}
  deploy: {replicas: 2}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: dayloom
      POSTGRES_PASSWORD: ${DAYLOOM_COMPOSE_POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [services]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=dayloom]
      interval: 2s
      retries: 30

  tasks:
    <<: *replicated
    environment: {DAYLOOM_TASKS_DATABASE_URL: *url}

  calendar:
    <<: *replicated
    environment: {DAYLOOM_CALENDAR_DATABASE_URL: *url}

  notes:
    <<: *replicated
    environment: {DAYLOOM_NOTES_DATABASE_URL: *url}

  gateway:
    environment: {DAYLOOM_GATEWAY_DATABASE_URL: *url}
    depends_on:
      postgres: {condition: service_healthy}

volumes:
  postgres:
