version: 1
about: An API allows 600 calls in each window of two seconds, and is asked for twice that.
timeout: 2s
phases:
  - duration: 40s
    rate: 200
    workers: 200
    service: 40ms
    quota: 300
    quota_window: 2s
  - duration: 120s
    rate: 600
  - duration: 40s
    rate: 200
