apiVersion: 1
datasources:
  - name: Prometheus
    # The rules in alerts/grafana.yaml name their data source by this.
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData: {timeInterval: 5s}
