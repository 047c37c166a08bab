# The whole stack: `docker compose up`. docs/deployment.md explains it.
name: mien

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  args: &arguments
    PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.12-slim}

x-environment: &environment
  MIEN_TOKEN_FILE: /secrets/token/value
  MIEN_REDIS_FILE: /secrets/redis/url
  MIEN_CAMERA_HOSTS: ${MIEN_CAMERA_HOSTS:-}
  MIEN_DETECTOR: ${MIEN_DETECTOR:-}
  MIEN_EVENT_DAYS: ${MIEN_EVENT_DAYS:-}
  MIEN_FALSE_MATCH_RATE: ${MIEN_FALSE_MATCH_RATE:-}
  MIEN_FRONTAL_MAPPING: ${MIEN_FRONTAL_MAPPING:-}
  MIEN_MIN_FACE: ${MIEN_MIN_FACE:-}
  MIEN_TRACKER: ${MIEN_TRACKER:-}

x-stage: &stage
  <<: *confined
  build: *build
  read_only: true
  environment: *environment
  volumes:
    - token:/secrets/token:ro
    - redis-secrets:/secrets/redis:ro
    - cache:/cache:ro
    - /tmp  # on disk, since it holds uploads
  depends_on:
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -m, mien.serving.probe]
    interval: 5s
    timeout: 10s
    start_period: 60s

x-stage-with-database: &stage-with-database
  <<: *stage
  environment:
    <<: *environment
    MIEN_DATABASE_FILE: /secrets/postgres/url
  volumes:
    - token:/secrets/token:ro
    - redis-secrets:/secrets/redis:ro
    - postgres-secrets:/secrets/postgres:ro
    - cache:/cache:ro
    - /tmp
  depends_on:
    redis: {condition: service_healthy}
    postgres: {condition: service_healthy}

x-training-stage: &training-stage
  <<: *stage-with-database
  build:
    <<: *build
    args:
      <<: *arguments
      TORCH_INDEX: ${TORCH_INDEX:-https://download.pytorch.org/whl/cpu}
  volumes:
    - token:/secrets/token:ro
    - redis-secrets:/secrets/redis:ro
    - postgres-secrets:/secrets/postgres:ro
    - cache:/cache:ro
    - checkpoints:/data
    - /tmp

x-after-init: &after-init
  init: {condition: service_completed_successfully}

services:
  init:
    <<: *confined
    restart: "no"
    build: *build
    read_only: true
    entrypoint: [mien-init]
    environment:
      MIEN_DETECTOR: ${MIEN_DETECTOR:-}
    tmpfs: [/tmp]
    volumes:
      - token:/secrets/token
      - redis-secrets:/secrets/redis
      - postgres-secrets:/secrets/postgres
      - grafana-secrets:/secrets/grafana
      - cache:/cache
      - ${MIEN_MODELS:-no-models}:/models:ro

  gateway:
    <<: *stage-with-database
    command: [gateway]
    # For a camera that the host serves. The gateway checks its name, and detection connects.
    extra_hosts: &docker-host ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:${MIEN_PORT:-7070}:7070"]
  detection:
    <<: *stage
    command: [detection]
    extra_hosts: *docker-host
  tracking:
    <<: *stage
    command: [tracking]
  embedding:
    <<: *stage-with-database
    command: [embedding]
  expression:
    <<: *stage-with-database
    command: [expression]
  verification:
    <<: *stage-with-database
    command: [verification]
  training:
    <<: *training-stage
    command: [training]
  worker:
    <<: *training-stage
    command: [worker]
    cpu_shares: 128  # cameras come first

  console:
    <<: *confined
    build: *build
    read_only: true
    entrypoint: [mien, console, --host, 0.0.0.0, --server, gateway]
    environment:
      MIEN_TOKEN_FILE: /secrets/token/value
      MIEN_ADVERTISE: ${MIEN_CONSOLE_NAME:-localhost}
      MIEN_UPLOAD_MB: ${MIEN_UPLOAD_MB:-}
    ports: ["127.0.0.1:${CONSOLE_PORT:-7080}:7080"]
    volumes:
      - token:/secrets/token:ro
      - /tmp  # on disk, since it holds uploads
    depends_on:
      gateway: {condition: service_started}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:7080')"]
      interval: 5s
      timeout: 10s
      start_period: 60s

  redis:
    <<: *confined
    image: ${REDIS_IMAGE:-redis:7.2}
    user: redis
    read_only: true
    command: [redis-server, /secrets/redis/redis.conf]
    volumes: ["redis-secrets:/secrets/redis:ro"]
    depends_on: *after-init
    healthcheck:
      test: REDISCLI_AUTH=$$(cat /secrets/redis/value) redis-cli ping | grep -q PONG
      interval: 2s
      start_period: 30s

  postgres:
    <<: *confined
    image: ${POSTGRES_IMAGE:-postgres:17}
    user: postgres
    environment:
      PGDATA: /var/lib/postgresql/data
      POSTGRES_USER: mien
      POSTGRES_PASSWORD_FILE: /secrets/postgres/value
    volumes:
      - postgres-secrets:/secrets/postgres:ro
      - postgres:/var/lib/postgresql/data
    depends_on: *after-init
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mien]
      interval: 2s
      start_period: 60s

  prometheus:
    <<: *confined
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v2.53.0}
    read_only: true
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - token:/secrets/token:ro
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    depends_on:
      gateway: {condition: service_started}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 5s
      start_period: 60s

  grafana:
    <<: *confined
    image: ${GRAFANA_IMAGE:-grafana/grafana:11.6.0}
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/value
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/mien.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    volumes:
      - grafana-secrets:/secrets/grafana:ro
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on: *after-init
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 5s
      start_period: 60s

# Each secret has a volume of its own, which only the containers that need it mount.
volumes:
  token:
  redis-secrets:
  postgres-secrets:
  grafana-secrets:
  cache:
  checkpoints:
  no-models:
  postgres:
  prometheus:
  grafana:
