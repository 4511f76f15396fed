version: 1
about: Long calls of very uneven length, at twice the capacity for an hour.
timeout: 2m
phases:
  - duration: 20m
    rate: 2
    workers: 24
    service: 6s
    spread: 0.9
  - duration: 1h
    rate: 8
  - duration: 20m
    rate: 2
