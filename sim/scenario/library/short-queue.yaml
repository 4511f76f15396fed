version: 1
about: A backend that fails calls at once when its short queue is full.
timeout: 1s
phases:
  - duration: 20s
    rate: 350
    workers: 24
    service: 40ms
    max_queue: 6
  - duration: 70s
    rate: 1500
