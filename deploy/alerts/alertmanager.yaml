# Copy the inner route into your Alertmanager's config, and give it a receiver of your own.
route:
  receiver: lexdrift
  routes:
    - matchers: ['alertname =~ "Lexdrift.+"']
      receiver: lexdrift
      # Not by `word` or `theme`, so that those which drift together make one notification.
      group_by: [alertname, cluster, namespace, job]
      group_wait: 30s
      # Drift lasts until someone retrains or accepts it.
      repeat_interval: 24h
receivers:
  - name: lexdrift
