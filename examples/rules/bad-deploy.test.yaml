tests:
  - name: slow and failing is one match
    events:
      - {log: Deployed shop version 2.10}
      - {at: 1m, event: span, with: {service.name: shop, status: error, trace_id: 5b8e}, repeat: 20, every: 10s}
      - {at: 2m, event: metric, with: {name: http.server.request.duration, service.name: shop, p99: 1.5}, repeat: 3, every: 1m}
    expect:
      - {at: 2m, row: {service: shop, version: "2.10", p99_seconds: 1.5, trace_id: 5b8e}}

  - name: slowness alone, other services and later failures do not count
    events:
      - {log: Deployed shop version 2.10}
      - {at: 1m, event: metric, with: {name: http.server.request.duration, service.name: shop, p99: 1.5}}
      - {at: 1m, event: span, with: {service.name: shop, status: unset}, repeat: 5}
      - {at: 1m, event: span, with: {service.name: mail, status: error}, repeat: 5}
      - {at: 10m, event: span, with: {service.name: shop, status: error}, repeat: 5}
    until: 1h
    expect: []
