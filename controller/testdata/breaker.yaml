about: The backend slows until even a lone call times out. Shedding cannot help, so the breaker opens.
timeout: 400ms
phases:
  - {duration: 2s, rate: 800, workers: 200, service: 20ms, spread: 0}
  - {duration: 2s, service: 500ms}
  - {duration: 2s, service: 20ms}
