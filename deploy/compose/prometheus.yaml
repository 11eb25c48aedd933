global:
  scrape_interval: 5s
  evaluation_interval: 5s
rule_files: [lexdrift.yaml]
scrape_configs:
  - job_name: lexdrift
    static_configs:
      - targets: ["lexdrift:9464"]
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
