version: 1
about: Twelve limiters that know nothing of each other share one backend, and one joins late.
timeout: 2s
phases:
  - duration: 20s
    rate: 500
    instances: 11
    workers: 45
    service: 50ms
  - duration: 40s
    rate: 1800
  - duration: 2m
    instances: 12
