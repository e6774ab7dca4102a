tests:
  - name: it ends five minutes after the errors do, not an hour
    events:
      - {event: Traffic, with: {service: shop, total: 1000, errors: 0}, repeat: 60, every: 1m}
      - {at: 60m, event: Traffic, with: {service: shop, total: 1000, errors: 300}, repeat: 10, every: 1m}
      - {at: 70m, event: Traffic, with: {service: shop, total: 1000, errors: 0}, repeat: 30, every: 1m}
    expect:
      - {at: 62m, state: firing, row: {service: shop, rate: 15}}
      - {at: 74m, state: resolved}

  - name: a short spike is within the budget
    events:
      - {event: Traffic, with: {service: shop, total: 1000, errors: 0}, repeat: 60, every: 1m}
      - {at: 60m, event: Traffic, with: {service: shop, total: 1000, errors: 500}}
    until: 2h
    expect: []
