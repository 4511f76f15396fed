version: 1
about: A healthy backend meets long polls, then callers who give up, then a retry loop on a bad input.
timeout: 2s
phases:
  - duration: 5m
    rate: 20
    workers: 20
    service: 20ms
    long_polls: {callers: 300, latency: 10s, think: 1s}
  - duration: 5m
    long_polls: {}
    endless_calls: {callers: 5, latency: 200ms, think: 100ms}
  - duration: 5m
    endless_calls: {}
    bad_inputs: {callers: 1, latency: 1ms, think: 10ms}
