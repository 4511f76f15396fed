about: Half the workers go, behind a short queue. Latency hardly moves, so only the error rate tells.
timeout: 400ms
phases:
  - {duration: 2s, rate: 800, workers: 20, service: 20ms, spread: 0, max_queue: 1}
  - {duration: 2s, workers: 10}
  - {duration: 2s, workers: 20}
