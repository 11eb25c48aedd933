apiVersion: 1
providers:
  - name: lexdrift
    folder: lexdrift
    type: file
    options: {path: /etc/lexdrift/dashboards}
