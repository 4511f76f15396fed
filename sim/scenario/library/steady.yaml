version: 1
about: A backend at three quarters of its capacity, where any refusal is a fault.
timeout: 2s
phases:
  - duration: 60s
    rate: 600
    workers: 24
    service: 30ms
