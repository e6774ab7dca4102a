tests:
  - name: a burst of errors, then recovery
    events:
      - {event: HttpRequest, with: {service: shop, status: 200}, repeat: 60, every: 10s}
      - {at: 3m5s, event: HttpRequest, with: {service: shop, status: 503}, repeat: 2}
    until: 20m
    expect:
      - {at: 3m5s, state: firing, row: {service: shop, ratio: 0.095238}}
      - {at: 10m5s, state: resolved}

  - name: too few requests to judge
    events:
      - {event: HttpRequest, with: {service: shop, status: 500}, repeat: 19}
    until: 20m
    expect: []
