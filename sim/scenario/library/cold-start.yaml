version: 1
about: The limiter starts under overload, and never sees the backend idle.
timeout: 2s
phases:
  - duration: 90s
    rate: 1000
    workers: 16
    service: 40ms
