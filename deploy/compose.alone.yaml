# Publishes each service on 127.0.0.1, for running one without the gateway:
#   docker compose -f compose.yaml -f deploy/compose.alone.yaml up notes
services:
  tasks:
    ports: ["127.0.0.1:8701:8701"]
    networks: [clients]
  calendar:
    ports: ["127.0.0.1:8702:8702"]
    networks: [clients]
  notes:
    ports: ["127.0.0.1:8703:8703"]
    networks: [clients]
