version: 1
about: A failover to another region triples the latency and leaves the capacity.
timeout: 3s
phases:
  - duration: 40s
    rate: 400
    workers: 20
    service: 25ms
    network: 10ms
  - duration: 80s
    network: 85ms
