tests:
  - name: two bursts are two rows
    events:
      - {at: 0s, event: Thrown, with: {service: shop, kind: Timeout}, repeat: 4, every: 20s}
      - {at: 65s, event: Thrown, with: {service: shop, kind: Refused}}
      - {at: 5m, event: Thrown, with: {service: shop, kind: Refused}}
    until: 1h
    expect:
      - {at: 95s, row: {total: 5, kinds: 2, first_kind: Timeout}}
      - {at: 5m30s, row: {total: 1}}
