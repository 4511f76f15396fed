version: 1
about: One limiter becomes ten in the middle of an overload.
timeout: 1s
phases:
  - duration: 15s
    rate: 600
    workers: 20
    service: 20ms
  - duration: 20s
    rate: 2000
  - duration: 55s
    instances: 10
