apiVersion: v2
name: lexdrift
description: Tells which words changed their meaning in a text model's production traffic
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [drift, monitoring, kafka, prometheus, nlp]
