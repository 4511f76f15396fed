version: 1
about: A database that gets slower the more queries wait for it.
timeout: 2s
phases:
  - duration: 20s
    rate: 400
    workers: 32
    service: 50ms
    contention: 0.7
  - duration: 60s
    rate: 1300
  - duration: 30s
    rate: 400
