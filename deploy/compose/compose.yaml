# Temporal on PostgreSQL, its Web UI, and two workers. See docs/deploy.md.
# Temporal and its UI ask nobody to sign in, so their ports must stay on loopback.
name: hubweave

x-password: &password ${POSTGRES_PASSWORD:?put one in .env, such as the output of openssl rand -hex 24}
x-tools: &tools temporalio/admin-tools:1.32.1

services:
  worker:
    image: hubweave-worker
    pull_policy: build
    build: {context: ../.., dockerfile: deploy/Dockerfile}
    deploy: {replicas: 2}
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      namespace: {condition: service_completed_successfully}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      HUBSPOT_TOKEN: ${HUBSPOT_TOKEN:?put it in .env}
      FABRIC_CLIENT_SECRET: ${FABRIC_CLIENT_SECRET:?put it in .env}
    ports: ["127.0.0.1::9090"]
    volumes:
      # The folder is mounted, since a mounted file misses edits that replace it.
      - ./config:/etc/hubweave:ro
      - spool:/spool
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    networks: [database]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that first fills the volume answers on its socket too.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 2s
      retries: 60

  # Creates Temporal's tables, or upgrades them, and exits.
  schema:
    image: *tools
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *password
    networks: [database]
    command:
      - sh
      - -ec
      - |
        prepare() {
          temporal-sql-tool --db "$$1" create
          temporal-sql-tool --db "$$1" setup-schema --version 0.0
          temporal-sql-tool --db "$$1" update-schema --schema-dir "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility

  temporal:
    image: temporalio/server:1.32.1
    restart: unless-stopped
    depends_on:
      schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
    networks: [default, database]
    ports: ["127.0.0.1:7233:7233"]
    configs:
      - {source: temporal, target: /etc/temporal/config/dynamicconfig/docker.yaml}
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60

  # Creates the namespace "default", and exits.
  namespace:
    image: *tools
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - sh
      - -c
      - |
        for _ in $$(seq 30); do
          temporal operator namespace describe --namespace default && exit
          temporal operator namespace create --namespace default --retention 720h || sleep 2
        done
        exit 1

  ui:
    image: temporalio/ui:2.55.0
    restart: unless-stopped
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]

configs:
  # The server does not start without a file of dynamic settings, even an empty one.
  temporal: {content: "{}"}

networks:
  database: {internal: true}

volumes:
  postgres:
  spool:
