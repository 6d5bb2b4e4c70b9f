# Temporal on PostgreSQL, its Web UI, an S3 server and forewarn's workers, on one machine.
# See docs/deployment.md. The secrets have no defaults: put them in .env beside this file.
name: forewarn

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.32.4
  entrypoint: [/bin/sh, /prepare]
  volumes: [./deploy/temporal/prepare:/prepare:ro]

services:
  postgres:
    image: postgres:16.10-alpine
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &database-password ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 2s
      retries: 60

  temporal-schema:
    <<: *temporal-tools
    command: [schema]
    environment:
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: *database-password
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    image: temporalio/server:1.32.4
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *database-password
      BIND_ON_IP: 0.0.0.0
      LOG_LEVEL: warn
      DYNAMIC_CONFIG_FILE_PATH: /settings.yaml
      TEMPORAL_VERSION_CHECK_DISABLED: "1"
    volumes: [./deploy/temporal/settings.yaml:/settings.yaml:ro]
    networks: [default, database]
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *temporal-tools
    command: [namespace]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on: [temporal]

  temporal-ui:
    image: temporalio/ui:2.56.4
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
    ports: ["127.0.0.1:8233:8080"]
    depends_on: [temporal]

  s3:
    image: ghcr.io/versity/versitygw:v1.12.0
    restart: unless-stopped
    # A folder is a bucket.
    entrypoint: [/bin/sh, -c, "mkdir -p /data/forewarn && exec versitygw --port :7070 --quiet --keep-alive --health /health posix /data"]
    environment:
      ROOT_ACCESS_KEY: &s3-access-key ${S3_ACCESS_KEY:?set it in .env}
      ROOT_SECRET_KEY: &s3-secret-key ${S3_SECRET_KEY:?set it in .env}
    volumes: [s3:/data]
    ports: ["127.0.0.1:7070:7070"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:7070/health"]
      interval: 2s
      retries: 30

  worker:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    command: [worker, --log-format=json, --listen=:9464, --memory-limit=3500MiB]
    environment:
      FOREWARN_TEMPORAL: temporal:7233
      FOREWARN_STORE: s3://forewarn/store
      AWS_ENDPOINT_URL: http://s3:7070
      AWS_ACCESS_KEY_ID: *s3-access-key
      AWS_SECRET_ACCESS_KEY: *s3-secret-key
      AWS_EC2_METADATA_DISABLED: "true"
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s
    deploy:
      replicas: 2
      resources:
        limits: {memory: 4G}
    depends_on:
      temporal-namespace: {condition: service_completed_successfully}
      s3: {condition: service_healthy}

networks:
  database: {internal: true}

volumes:
  postgres:
  s3:
