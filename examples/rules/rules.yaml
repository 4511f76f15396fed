version: 1
rules:
  - name: service
    adaptive: {}
  - name: checkout
    path: /checkout/*
    priority: critical
  - name: tenant
    key: header:X-Tenant
    token_bucket: {limit: 100, per: 1s}
  - name: login
    mode: enforce # try shadow while the server runs
    method: POST
    path: /login
    key: client
    sliding_window: {limit: 5, per: 1m}
