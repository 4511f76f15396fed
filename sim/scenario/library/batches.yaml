version: 1
about: A healthy backend whose callers arrive forty at a time.
timeout: 2s
phases:
  - duration: 2m
    rate: 200
    batch: 40
    workers: 100
    service: 80ms
