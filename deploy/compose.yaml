# The demo's synthetic traffic, through Kafka and into Prometheus, Alertmanager and Grafana:
#
#   docker compose -f deploy/compose.yaml up --build
#
#   Grafana       http://localhost:3000
#   The page      http://localhost:9465  (any user name; the password is lexdrift-demo)
#   Prometheus    http://localhost:9090
#   Alertmanager  http://localhost:9093
#
# The password is public and the rest has none, so keep real traffic out of this stack.
name: lexdrift

services:
  kafka:
    image: apache/kafka:4.3.2
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 30s
      retries: 12

  lexdrift:
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [demo, --brokers, "kafka:9092", --metrics, "0.0.0.0:9464", --page, "0.0.0.0:9465"]
    environment:
      LEXDRIFT_PAGE_TOKEN: lexdrift-demo
    ports: ["127.0.0.1:9465:9465"]
    # Keeps the downloaded model.
    volumes: ["data:/data"]
    depends_on:
      kafka: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./compose/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./alerts/prometheus.yaml:/etc/prometheus/lexdrift.yaml:ro

  alertmanager:
    image: prom/alertmanager:v0.28.1
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./alerts/alertmanager.yaml:/etc/alertmanager/alertmanager.yml:ro

  grafana:
    image: grafana/grafana:13.2.3
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/lexdrift/dashboards/overview.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./compose/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./compose/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/lexdrift.yaml:ro
      - ./alerts/grafana.yaml:/etc/grafana/provisioning/alerting/lexdrift.yaml:ro
      - ../dashboards:/etc/lexdrift/dashboards:ro

volumes:
  data:
