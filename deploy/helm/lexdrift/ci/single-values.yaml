# One replica on a volume. The baseline and the model come from a claim, so it needs no internet.
# deploy/kubernetes/single.yaml is rendered from this.
image:
  repository: registry.example/lexdrift
baseline:
  volume: &files
    persistentVolumeClaim: {claimName: lexdrift-files, readOnly: true}
model:
  volume: *files
config:
  name: lexdrift
  source:
    kafka:
      brokers: kafka:9092
      topics: [comments]
