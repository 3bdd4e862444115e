# Settings come from .env or the shell: see .env.example and docs/guide/deploy.md.
name: dayloom

x-settings: &settings
  TZ: ${TZ:-} # A container cannot see the machine's zone. Without this, the first browser tells it.
  DAYLOOM_TIMEZONE: ${DAYLOOM_TIMEZONE:-}
  DAYLOOM_CLOCK: ${DAYLOOM_CLOCK:-}
  DAYLOOM_WEEK_START: ${DAYLOOM_WEEK_START:-}
  DAYLOOM_WORK_HOURS: ${DAYLOOM_WORK_HOURS:-}
  DAYLOOM_DEFAULT_CALENDAR: ${DAYLOOM_DEFAULT_CALENDAR:-}
  DAYLOOM_MY_ADDRESSES: ${DAYLOOM_MY_ADDRESSES:-}
  DAYLOOM_TOKEN: ${DAYLOOM_TOKEN:-}
  DAYLOOM_READ_TOKEN: ${DAYLOOM_READ_TOKEN:-}
  DAYLOOM_FEED_TOKEN: ${DAYLOOM_FEED_TOKEN:-}
  DAYLOOM_PUBLIC_URL: ${DAYLOOM_PUBLIC_URL:-}
  DAYLOOM_PAGE_URL: ${DAYLOOM_PAGE_URL:-}
  DAYLOOM_ALLOWED_HOSTS: tasks,calendar,notes,gateway,${DAYLOOM_ALLOWED_HOSTS:-}
  # For `dayloom connect` and the page, which give the way in from outside the containers.
  DAYLOOM_COMPOSE_PROJECT: ${COMPOSE_PROJECT_NAME:-dayloom}
  DAYLOOM_COMPOSE_PORT: ${DAYLOOM_COMPOSE_PORT:-}
  DAYLOOM_COMPOSE_AGENT_PORT: ${DAYLOOM_COMPOSE_AGENT_PORT:-}

x-process: &process
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 15s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 60s

x-probe: &probe "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(f'http://127.0.0.1:{sys.argv[1]}/readyz')"

services:
  tasks:
    <<: *process
    command: serve tasks --host 0.0.0.0
    environment: *settings
    volumes: ["tasks:/data", "config:/config"]
    networks: [services]
    healthcheck: {<<: *health, test: [CMD, python, -c, *probe, "8701"]}

  calendar:
    <<: *process
    command: serve calendar --host 0.0.0.0
    environment: *settings
    volumes: ["calendar:/data", "config:/config"]
    networks: [services]
    healthcheck: {<<: *health, test: [CMD, python, -c, *probe, "8702"]}

  notes:
    <<: *process
    command: serve notes --host 0.0.0.0
    environment: *settings
    volumes: ["notes:/data", "config:/config"]
    networks: [services]
    healthcheck: {<<: *health, test: [CMD, python, -c, *probe, "8703"]}

  gateway:
    <<: *process
    command: serve gateway --host 0.0.0.0
    environment:
      <<: *settings
      DAYLOOM_TASKS_URL: ${DAYLOOM_TASKS_URL:-http://tasks:8701/mcp}
      DAYLOOM_CALENDAR_URL: ${DAYLOOM_CALENDAR_URL:-http://calendar:8702/mcp}
      DAYLOOM_NOTES_URL: ${DAYLOOM_NOTES_URL:-http://notes:8703/mcp}
    ports: ["127.0.0.1:${DAYLOOM_COMPOSE_PORT:-8700}:8700"]
    volumes: ["gateway:/data", "config:/config"]
    networks: [services, clients]
    healthcheck: {<<: *health, test: [CMD, python, -c, *probe, "8700"]}

  agent:
    <<: *process
    command: serve agent --host 0.0.0.0
    environment:
      <<: *settings
      DAYLOOM_URL: http://gateway:8700/mcp
      DAYLOOM_AGENT_URL: http://127.0.0.1:8704
      DAYLOOM_MIRROR_SCHEDULE: ${DAYLOOM_MIRROR_SCHEDULE:-}
      DAYLOOM_MEETING_PREP_SCHEDULE: ${DAYLOOM_MEETING_PREP_SCHEDULE:-}
      DAYLOOM_SYNC_SCHEDULE: ${DAYLOOM_SYNC_SCHEDULE:-}
      DAYLOOM_DIGEST_SCHEDULE: ${DAYLOOM_DIGEST_SCHEDULE:-}
      DAYLOOM_REMIND_MINUTES: ${DAYLOOM_REMIND_MINUTES:-}
      DAYLOOM_NOTIFY_URLS: ${DAYLOOM_NOTIFY_URLS:-}
      DAYLOOM_PLAN_SCHEDULE: ${DAYLOOM_PLAN_SCHEDULE:-}
      DAYLOOM_BACKUP_SCHEDULE: ${DAYLOOM_BACKUP_SCHEDULE:-}
      DAYLOOM_BACKUP_DIR: ${DAYLOOM_BACKUP_DIR:+/backups} # Otherwise they land in /data/backups, on the volume.
      LLM_MODEL: ${LLM_MODEL:-}
      LLM_API_KEY: ${LLM_API_KEY:-}
      LLM_BASE_URL: ${DAYLOOM_COMPOSE_LLM_BASE_URL:-${LLM_BASE_URL:-}}
      LLM_TIMEOUT: ${LLM_TIMEOUT:-}
      LLM_API: ${LLM_API:-}
      LLM_EXTRA_BODY: ${LLM_EXTRA_BODY:-}
    ports: ["127.0.0.1:${DAYLOOM_COMPOSE_AGENT_PORT:-8704}:8704"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    # A mount cannot be optional, so with no folder for backups it repeats the agent's volume.
    volumes: ["agent:/data", "config:/config", "${DAYLOOM_BACKUP_DIR:-agent}:/backups"]
    networks: [clients]
    depends_on: [gateway]
    healthcheck: {<<: *health, test: [CMD, python, -c, *probe, "8704"]}

networks:
  services:
    internal: true
  clients:

volumes:
  config: # The owner's token, which the first container to start makes, and the stored settings.
  tasks:
  calendar:
  notes:
  gateway:
  agent:
