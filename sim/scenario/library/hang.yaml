version: 1
about: The backend accepts calls and answers none for twenty seconds.
timeout: 1500ms
phases:
  - duration: 40s
    rate: 500
    workers: 25
    service: 30ms
  - duration: 20s
    outage: hang
  - duration: 40s
    outage: none
