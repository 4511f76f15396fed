about: The backend throttles above 300/s, and then lifts its quota.
timeout: 400ms
phases:
  - {duration: 2s, rate: 800, workers: 40, service: 20ms, spread: 0}
  - {duration: 2s, quota: 300}
  - {duration: 2s, quota: 0}
