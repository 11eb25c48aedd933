# KServe's payload log, with the V2 (Open Inference) protocol. See docs/model-servers.md.
baseline: baseline.lexdrift
source:
  kafka:
    brokers: localhost:9092
    topics: [inference-log]
  filter: {field: {header: ce_type}, equals: org.kubeflow.serving.inference.request}
  text_field: inputs[0].data
  id_field: {header: ce_id}
outcomes:
  topics: [inference-log]
  filter: {field: {header: ce_type}, equals: org.kubeflow.serving.inference.response}
  id_field: {header: ce_id}
  prediction_field: outputs[0].data
  version_field: model_version
