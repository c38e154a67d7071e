# One replica and its store, reachable from this machine only. See docs/operators.md.
name: salvo

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  salvo:
    <<: *confined
    build: .
    image: salvo:0.2.0
    pull_policy: build
    init: true
    environment:
      SALVO_REDIS: redis://:${STORE_PASSWORD:?put the output of openssl rand -hex 32 in .env}@store:6379
      SALVO_OPERATOR_TOKEN: ${SALVO_OPERATOR_TOKEN:?put the output of openssl rand -hex 32 in .env}
      SALVO_REGISTRATION: ${SALVO_REGISTRATION:-invitation}
      SALVO_HOSTING: ${SALVO_HOSTING:-false}
      SALVO_PLAINTEXT: "true"
      SALVO_WEB: 0.0.0.0:8051
      SALVO_WEB_URL: ${SALVO_WEB_URL:-http://127.0.0.1:8051}
    networks: [default, hosts]
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:8051:8051
      - 127.0.0.1:9464:9464
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:9464/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s
    depends_on:
      store: { condition: service_healthy }

  # Runs bots that were handed in. Its network leads to the replica, and to nothing else.
  host:
    <<: *confined
    profiles: [hosting]
    image: salvo:0.2.0
    pull_policy: never
    init: true
    command: [host]
    environment:
      SALVO_SERVER: salvo:50051
      SALVO_TOKEN: ${SALVO_HOST_TOKEN:-}
    networks: [hosts]
    # The unpacked bundles. A tmpfs would count as memory, and by default runs no programs.
    volumes:
      - /tmp
    mem_limit: 6g
    depends_on:
      salvo: { condition: service_healthy }

  store:
    <<: *confined
    image: redis:7.4-alpine
    user: redis
    command:
      - redis-server
      - --dir
      - /data
      - --requirepass
      - ${STORE_PASSWORD:?put the output of openssl rand -hex 32 in .env}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --save
      - ""
      - --rdbcompression
      - "no"
      - --maxmemory
      - 1gb
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${STORE_PASSWORD}
    volumes:
      - store:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      start_period: 5m

networks:
  hosts: { internal: true }

volumes:
  store:
