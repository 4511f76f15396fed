version: 1
rules:
  # All copies together serve 100 calls a second, shared by demand.
  - name: api
    adaptive: {}
    fleet: {nodes: 2, limit: 100, per: 1s}
  # A client gets five logins a minute, whichever copies it asks.
  - name: login
    method: POST
    path: /login
    key: client
    sliding_window: {limit: 5, per: 1m}
    fleet: {nodes: 2}
