tests:
  - name: many errors are one match
    events:
      - {event: Deploy, with: {service.name: shop, version: "2.10"}}
      - {at: 1m, log: no such column, with: {severity: error, service.name: shop}, repeat: 20, every: 1s}
    expect:
      - {at: 1m2s, row: {service: shop, version: "2.10"}}

  - name: warnings, other services and later errors do not count
    events:
      - {event: Deploy, with: {service.name: shop, version: "2.10"}}
      - {at: 1m, log: slow query, with: {severity: warn, service.name: shop}, repeat: 5}
      - {at: 1m, log: no such column, with: {severity: error, service.name: mail}, repeat: 5}
      - {at: 5m, log: no such column, with: {severity: error, service.name: shop}, repeat: 5}
    until: 1h
    expect: []
