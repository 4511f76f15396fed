version: 1
about: Traffic climbs past the capacity and falls back.
timeout: 2s
phases:
  - duration: 80s
    rate: 150
    ramp_to: 1100
    workers: 35
    service: 70ms
  - duration: 80s
    ramp_to: 150
