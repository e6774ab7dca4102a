tests:
  - name: a double click
    events:
      - {event: Charge, with: {id: c1, customer: k7, cents: 1999}}
      - {at: 1s, event: Charge, with: {id: c2, customer: k8, cents: 1999}}
      - {at: 2s, event: Charge, with: {id: c3, customer: k7, cents: 1999}}
    expect:
      - {at: 2s, row: {customer: k7, earlier: c1, later: c3}}

  - name: one charge logged twice, and another much later
    events:
      - {event: Charge, with: {id: c1, customer: k7, cents: 1999}, repeat: 2}
      - {at: 2m, event: Charge, with: {id: c2, customer: k7, cents: 1999}}
    until: 10m
    expect: []
