about: Half the workers go at a steady QPS. Only latency tells, and the bucket follows it down and up.
timeout: 400ms
phases:
  - {duration: 2s, rate: 800, workers: 20, service: 20ms, spread: 0}
  - {duration: 2s, workers: 10}
  - {duration: 2s, workers: 20}
