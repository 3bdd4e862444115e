# A CalDAV server beside Dayloom, for a phone to sync with. See docs/guide/sync.md.
#   docker compose -f compose.yaml -f deploy/compose.radicale.yaml up
services:
  radicale:
    build:
      context: .
      dockerfile: deploy/radicale.Dockerfile
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      RADICALE_USER: me
      RADICALE_PASSWORD: ${DAYLOOM_COMPOSE_RADICALE_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:${DAYLOOM_COMPOSE_RADICALE_PORT:-5232}:5232"]
    volumes: ["radicale:/data"]
    networks: [clients]

volumes:
  radicale:
