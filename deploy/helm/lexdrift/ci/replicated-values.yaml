# Three replicas that keep their state in Kafka, and download the baseline and the model.
# deploy/kubernetes/replicated.yaml is rendered from this.
image:
  repository: registry.example/lexdrift
replicaCount: 3
state:
  mode: kafka
baseline:
  url: https://files.example/baseline.lexdrift
  headerSecret: {name: lexdrift-baseline, key: header}
secrets: [lexdrift-kafka]
config:
  name: lexdrift
  source:
    kafka:
      brokers: kafka:9093
      topics: [comments]
      sasl:
        mechanism: SCRAM-SHA-512
        username: lexdrift
        password_file: /secrets/lexdrift-kafka/password
podDisruptionBudget:
  enabled: true
networkPolicy:
  enabled: true
