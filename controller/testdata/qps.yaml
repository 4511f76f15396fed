about: Traffic grows eightfold on a backend with room. Only QPS moves, and the bucket grows with it.
timeout: 400ms
phases:
  - {duration: 2s, rate: 100, workers: 40, service: 20ms, spread: 0}
  - {duration: 2s, rate: 300}
  - {duration: 2s, rate: 800}
