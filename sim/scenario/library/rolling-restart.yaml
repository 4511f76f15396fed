version: 1
about: Thirty limiters share twenty workers under overload, and each restarts every ten minutes.
timeout: 3s
restart_every: 10m
phases:
  - duration: 1m
    rate: 80
    instances: 30
    workers: 20
    service: 125ms
  - duration: 30m
    rate: 320
