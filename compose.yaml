# Floortrace on PostgreSQL and Redis. See docs/running.md.
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > .env
#   docker compose up -d && docker compose logs web
x-floortrace: &floortrace
  build: .
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgres://floortrace:${POSTGRES_PASSWORD:?set it in .env}@postgres/floortrace
    REDIS_URL: redis://redis:6379/0
    FLOORTRACE_URL: ${FLOORTRACE_URL:-}
    FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    EMAIL_URL: ${EMAIL_URL:-}
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *floortrace
    command: web --host 0.0.0.0
    ports:
      - ${FLOORTRACE_BIND:-127.0.0.1}:8000:8000
  worker:
    <<: *floortrace
    command: worker
  track:
    <<: *floortrace
    command: track
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: floortrace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username floortrace
      interval: 3s
      retries: 20
  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --save ""

volumes:
  home:
  postgres:
