version: 1
about: Traffic triples for a minute, to twice what the backend can serve.
timeout: 1s
phases:
  - duration: 20s
    rate: 650
    workers: 20
    service: 20ms
  - duration: 60s
    rate: 2000
  - duration: 40s
    rate: 650
