version: 1
about: The backend refuses every connection for twenty seconds.
timeout: 1s
phases:
  - duration: 40s
    rate: 500
    workers: 25
    service: 30ms
  - duration: 20s
    outage: fail
  - duration: 40s
    outage: none
