version: 1
about: A bug fails a quarter of the calls at any load, so shedding cannot help.
timeout: 1s
phases:
  - duration: 30s
    rate: 500
    workers: 30
    service: 35ms
  - duration: 60s
    errors: 0.25
  - duration: 20s
    errors: 0
