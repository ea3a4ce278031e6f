# Shelfgate with MySQL and Redis on one host. docs/deployment.md says what goes into the .env file beside this one.
name: shelfgate

x-shelfgate: &shelfgate
  build:
    context: ..
    dockerfile: deploy/Containerfile
  restart: unless-stopped
  init: true
  stop_grace_period: 35s
  environment:
    SHELFGATE_DATABASE_URL: mysql+pymysql://shelfgate:${MYSQL_PASSWORD:?letters and digits}@mysql/shelfgate
    SHELFGATE_REDIS_URL: redis://redis:6379/0
    SHELFGATE_SITE_URL: ${SHELFGATE_SITE_URL:-}
    SHELFGATE_CONSOLE_URL: ${SHELFGATE_CONSOLE_URL:-}
    SHELFGATE_SECRET_KEY: ${SHELFGATE_SECRET_KEY:?openssl rand -hex 32}
    SHELFGATE_DATA_KEY: ${SHELFGATE_DATA_KEY:?openssl rand -hex 32}
    SHELFGATE_PROXY_COUNT: ${SHELFGATE_PROXY_COUNT:-1}
    SHELFGATE_TIME_ZONE: ${SHELFGATE_TIME_ZONE:-}
    SHELFGATE_METRICS_TOKEN: ${SHELFGATE_METRICS_TOKEN:-}
    # Left empty, the files are in the volume that the containers share.
    SHELFGATE_BLOBS: ${SHELFGATE_BLOBS:-}
    SHELFGATE_S3_ENDPOINT: ${SHELFGATE_S3_ENDPOINT:-}
    SHELFGATE_S3_REGION: ${SHELFGATE_S3_REGION:-}
    SHELFGATE_S3_ACCESS_KEY: ${SHELFGATE_S3_ACCESS_KEY:-}
    SHELFGATE_S3_SECRET_KEY: ${SHELFGATE_S3_SECRET_KEY:-}
  volumes:
    - home:/var/lib/shelfgate
  depends_on:
    mysql:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *shelfgate
    command: gunicorn --config python:shelfgate.web.gunicorn_settings --graceful-timeout 30 --bind 0.0.0.0:8000 shelfgate.web.wsgi:app
    ports:
      - 127.0.0.1:8000:8000  # for a proxy on this host, which adds HTTPS
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s
      start_period: 60s

  # It takes no job that reads or writes a whole large file, so a small edit never waits for one.
  worker-short:
    <<: *shelfgate
    command: shelfgate worker --lane quick --lane bulk --lane outside

  worker:
    <<: *shelfgate
    command: shelfgate worker

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    command: --innodb-buffer-pool-size=1G
    environment:
      MYSQL_DATABASE: shelfgate
      MYSQL_USER: shelfgate
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?letters and digits}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      # By TCP, on which it listens only once its first set-up is over.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]
      interval: 5s
      start_period: 120s

  # Jobs are rows in MySQL, so Redis need keep nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 512mb, --maxmemory-policy, volatile-lru]

volumes:
  home:
  mysql:
