# Seldon Core 1's payload log, with the V2 (Open Inference) protocol. See docs/model-servers.md.
baseline: baseline.lexdrift
source:
  kafka:
    brokers: localhost:9092
    topics: [seldon]
  filter: {field: {header: type}, equals: io.seldon.serving.inference.request}
  text_field: inputs[0].data
  id_field: {header: requestid}
  version_field: {header: endpoint}    # the predictor, such as main or canary
outcomes:
  topics: [seldon]
  filter: {field: {header: type}, equals: io.seldon.serving.inference.response}
  id_field: {header: requestid}
  prediction_field: outputs[0].data
