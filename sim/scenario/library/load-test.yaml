version: 1
about: Three hundred closed-loop callers, with no pause, on twenty workers.
timeout: 5s
phases:
  - duration: 60s
    callers: 300
    workers: 20
    service: 25ms
