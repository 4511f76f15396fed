version: 1
about: A language-model server, on which each call slows the others a little, gets five times its usual load.
timeout: 2m
discipline: batching
drops_abandoned: true
phases:
  - duration: 10m
    rate: 5
    workers: 64
    service: 4s
    spread: 0.7
  - duration: 30m
    rate: 25
  - duration: 10m
    rate: 5
