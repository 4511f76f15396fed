version: 1
about: A quiet service becomes popular at once, and has room for it.
timeout: 3s
phases:
  - duration: 30s
    rate: 40
    workers: 300
    service: 150ms
  - duration: 30s
    rate: 1200
