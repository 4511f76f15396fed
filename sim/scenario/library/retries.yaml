version: 1
about: A short loss of workers, which retrying callers would turn into a lasting outage.
timeout: 600ms
retries: 2
backoff: 100ms
phases:
  - duration: 30s
    rate: 600
    workers: 36
    service: 45ms
  - duration: 8s
    workers: 6
  - duration: 50s
    workers: 36
