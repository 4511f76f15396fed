version: 1
about: A cache answers 40% of the calls at once, while the rest overload the workers.
timeout: 2s
phases:
  - duration: 30s
    rate: 700
    workers: 30
    service: 50ms
    cache_hits: {share: 0.4, latency: 1ms}
  - duration: 60s
    rate: 2000
  - duration: 30s
    rate: 700
