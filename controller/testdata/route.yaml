about: Latency triples and capacity stays. A probe finds that shedding does not help, and the limits reopen.
timeout: 400ms
phases:
  - {duration: 2s, rate: 800, workers: 20, service: 20ms, spread: 0}
  - {duration: 4s, network: 40ms}
