# The service, a queue and its workers on one host; see docs/scaling.md.
x-pagesort: &pagesort
  build: .
  init: true
  restart: unless-stopped
  # Time to finish the documents in hand.
  stop_grace_period: 2m
  depends_on:
    redis:
      condition: service_healthy
  volumes:
    - store:/store
    - cache:/cache

x-queue: &queue
  PAGESORT_REDIS: redis://:${REDIS_PASSWORD:?set it to letters and digits}@redis:6379
  PAGESORT_STORE: /store

services:
  serve:
    <<: *pagesort
    command: [serve, --host, 0.0.0.0, --port, "8080"]
    environment:
      <<: *queue
      PAGESORT_TOKEN: ${PAGESORT_TOKEN:?set it to what clients must send}
    ports:
      - 127.0.0.1:8080:8080

  worker:
    <<: *pagesort
    command: [worker]
    environment: *queue

  redis:
    image: redis:7.0
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 2s
      retries: 30
    restart: unless-stopped
    volumes:
      - redis:/data

volumes:
  cache:
  redis:
  store:
