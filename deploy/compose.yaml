# The whole cluster on one Docker host. Run ./configure first; docs/operators/deploy.md explains the rest.
# Only the proxy is published, so everything that leaves the host is behind TLS; but see watch-port.yaml.
name: hearthwatch

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # rotated, unlike the default

x-settings: &settings
  HEARTHWATCH_DATABASE_URL: postgresql://hearthwatch:${DATABASE_PASSWORD:?run ./configure}@database:5432/hearthwatch
  HEARTHWATCH_KAFKA: kafka:9092
  HEARTHWATCH_KAFKA_PROTOCOL: SASL_PLAINTEXT
  HEARTHWATCH_KAFKA_SASL_MECHANISM: PLAIN
  HEARTHWATCH_KAFKA_USERNAME: hearthwatch
  HEARTHWATCH_KAFKA_PASSWORD: ${KAFKA_PASSWORD:?run ./configure}
  HEARTHWATCH_HOST: 0.0.0.0
  HEARTHWATCH_METRICS_PORT: 9100
  HEARTHWATCH_PUBLIC_URL: https://${DOMAIN:?run ./configure}
  HEARTHWATCH_WATCH_PORT: ${HEARTHWATCH_WATCH_PORT:-}
  HEARTHWATCH_WATCH_ADDRESS: ${HEARTHWATCH_WATCH_ADDRESS:-}
  HEARTHWATCH_OPERATOR_URL: ${HEARTHWATCH_OPERATOR_URL:-}
  HEARTHWATCH_EMAIL_URL: ${HEARTHWATCH_EMAIL_URL:-}
  HEARTHWATCH_SMS_URL: ${HEARTHWATCH_SMS_URL:-}
  HEARTHWATCH_VOICE_URL: ${HEARTHWATCH_VOICE_URL:-}
  HEARTHWATCH_HEARTBEAT_URL: ${HEARTHWATCH_HEARTBEAT_URL:-}
  HEARTHWATCH_MQTT_URL: ${HEARTHWATCH_MQTT_URL:-}
  HEARTHWATCH_MQTT_TEAM: ${HEARTHWATCH_MQTT_TEAM:-}
  HEARTHWATCH_MQTT_CA_FILE: ${HEARTHWATCH_MQTT_CA_FILE:-}
  HEARTHWATCH_PROMETHEUS_URL: http://prometheus:9090
  HEARTHWATCH_RETENTION_DAYS: ${HEARTHWATCH_RETENTION_DAYS:-}
  FORWARDED_ALLOW_IPS: "*" # only the proxy calls them, and it replaces X-Forwarded-For

x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 2m
  start_interval: 1s

x-hearthwatch: &hearthwatch
  <<: *service
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true
  cap_drop: [ALL]
  stop_grace_period: 30s
  environment: *settings
  depends_on:
    migrate: { condition: service_completed_successfully }
  healthcheck:
    <<: *health
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9100/metrics')"]

services:
  database:
    <<: *service
    image: timescale/timescaledb:2.19.3-pg17
    command:
      - postgres
      - --listen_addresses=0.0.0.0
      - --shared_preload_libraries=timescaledb
      - --shared_buffers=1GB
      - --checkpoint_timeout=15min
      - --max_wal_size=8GB
      - --max_connections=300
      - --max_locks_per_transaction=256
      - --random_page_cost=1.1
      - --jit=off
      - --log_min_error_statement=panic # a statement or an error's detail may hold a name
      - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: hearthwatch
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
      POSTGRES_DB: hearthwatch
      POSTGRES_INITDB_ARGS: --data-checksums --locale-provider=builtin --builtin-locale=C.UTF-8
      NO_TS_TUNE: "true"
      TIMESCALEDB_TELEMETRY: "off"
    shm_size: 1g
    stop_grace_period: 1m
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=hearthwatch]

  kafka:
    <<: *service
    image: apache/kafka:4.1.1
    environment:
      CLUSTER_ID: aGVhcnRod2F0Y2gtbm9kZQ
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_NODE_ID: 1
      KAFKA_LISTENERS: PRIVATE://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PRIVATE://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PRIVATE:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_INTER_BROKER_LISTENER_NAME: PRIVATE
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_SASL_MECHANISM_INTER_BROKER_PROTOCOL: PLAIN
      KAFKA_LISTENER_NAME_PRIVATE_PLAIN_SASL_JAAS_CONFIG: >-
        org.apache.kafka.common.security.plain.PlainLoginModule required
        username="hearthwatch" password="${KAFKA_PASSWORD}" user_hearthwatch="${KAFKA_PASSWORD}";
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1 # a lone broker: on the disk before it is acknowledged
      KAFKA_LOG_RETENTION_HOURS: 168
      KAFKA_LOG_ROLL_HOURS: 24
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    stop_grace_period: 1m
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      <<: *health
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9092"] # the port opens only once it can serve

  migrate:
    <<: *hearthwatch
    command: [migrate]
    restart: "no"
    healthcheck: { disable: true }
    depends_on:
      database: { condition: service_healthy }
      kafka: { condition: service_healthy }

  gateway:
    <<: *hearthwatch
    command: [gateway]
    extends: { file: watch-port.yaml, service: "gateway${HEARTHWATCH_WATCH_PORT:+-with-port}" }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')"]

  processor:
    <<: *hearthwatch
    command: [processor]

  scheduler:
    <<: *hearthwatch
    command: [scheduler]

  notifier:
    <<: *hearthwatch
    command: [notifier]

  portal:
    <<: *hearthwatch
    command: [portal]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=0.0.0.0:9090
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.3.1
    environment:
      PROMETHEUS_URL: http://prometheus:9090
      GF_SERVER_ROOT_URL: https://grafana.${DOMAIN}
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run ./configure}
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run ./configure}
      GF_SECURITY_COOKIE_SECURE: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_USERS_ALLOW_SIGN_UP: "false"
      GF_USERS_ALLOW_ORG_CREATE: "false"
      GF_SNAPSHOTS_ENABLED: "false"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
      GF_PUBLIC_DASHBOARDS_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/json:/etc/grafana/hearthwatch:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

  grafana-sync: # run it again after adding a team
    <<: *hearthwatch
    command: [grafana, sync, "--url=http://grafana:3000", "--database-host=database:5432", --sslmode=disable]
    environment:
      <<: *settings
      HEARTHWATCH_GRAFANA_PASSWORD: ${GRAFANA_PASSWORD}
    restart: "no"
    healthcheck: { disable: true }
    depends_on:
      migrate: { condition: service_completed_successfully }
      grafana: { condition: service_healthy }

  proxy:
    <<: *service
    image: caddy:2.11.2-alpine
    command: [caddy, run, --config=/etc/caddy/Caddyfile]
    environment:
      DOMAIN: ${DOMAIN}
    ports: ["80:8080", "443:8443"] # port 80 only redirects, and proves the name to the certificate authority
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8081/healthz"]

volumes:
  database:
  kafka:
  prometheus:
  grafana:
  certificates:
