version: 1
about: An API throttles at a rate that it does not state, and later halves it.
timeout: 3s
phases:
  - duration: 90s
    rate: 300
    workers: 1000
    service: 80ms
    quota: 120
  - duration: 60s
    quota: 60
