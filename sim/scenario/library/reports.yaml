version: 1
about: Slow report queries join fast lookups on a pool with room for both.
timeout: 20s
phases:
  - duration: 40s
    rate: 350
    workers: 200
    service: 8ms
    slow: 900ms
    slow_share: 0.01
  - duration: 40s
    slow_share: 0.25
  - duration: 20s
    slow_share: 0.01
