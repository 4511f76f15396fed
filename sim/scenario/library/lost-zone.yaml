version: 1
about: Two thirds of the workers vanish for a minute.
timeout: 2s
phases:
  - duration: 30s
    rate: 700
    workers: 60
    service: 60ms
  - duration: 60s
    workers: 20
  - duration: 30s
    workers: 60
