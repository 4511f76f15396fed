version: 1
about: Eight times the capacity arrives for fifteen seconds.
timeout: 1500ms
phases:
  - duration: 30s
    rate: 300
    workers: 15
    service: 30ms
  - duration: 15s
    rate: 4000
  - duration: 30s
    rate: 300
