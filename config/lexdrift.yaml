baseline: baseline.lexdrift
source:
  kafka:
    brokers: localhost:9092
    topics: [comments]
