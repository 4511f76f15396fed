version: 1
about: A minute of very fast health checks comes before the real traffic, which the backend serves with ease.
timeout: 3s
phases:
  - duration: 60s
    rate: 1
    workers: 200
    service: 100ms
    cache_hits: {share: 1, latency: 200us}
  - duration: 120s
    rate: 500
    cache_hits: {}
