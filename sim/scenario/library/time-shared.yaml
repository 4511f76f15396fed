version: 1
about: A database shares 16 cores among all its queries, and cancels those whose callers leave.
timeout: 2s
discipline: time-shared
drops_abandoned: true
phases:
  - duration: 30s
    rate: 400
    workers: 16
    service: 25ms
  - duration: 60s
    rate: 1300
  - duration: 30s
    rate: 400
