# Seldon Core 1's payload log, with Seldon's own protocol. See docs/model-servers.md.
baseline: baseline.lexdrift
source:
  kafka:
    brokers: localhost:9092
    topics: [seldon]
  filter: {field: {header: type}, equals: io.seldon.serving.inference.request}
  text_field: data.ndarray    # or strData
  id_field: {header: requestid}
  version_field: {header: endpoint}    # the predictor, such as main or canary
outcomes:
  topics: [seldon]
  filter: {field: {header: type}, equals: [io.seldon.serving.inference.response, io.seldon.serving.feedback]}
  id_field: {header: requestid}
  prediction_field: data
  label_field: truth.data.ndarray
