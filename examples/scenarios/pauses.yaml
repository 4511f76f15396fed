version: 1
about: A healthy backend pauses for 200 ms now and then. Later the limiter's own process does.
timeout: 2s
phases:
  - duration: 60s
    rate: 500
    workers: 25
    service: 20ms
    backend_pauses: {length: 200ms, every: 7s}
  - duration: 60s
    backend_pauses: {}
    limiter_pauses: {length: 500ms, every: 13s}
