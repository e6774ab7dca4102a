tests:
  - name: another request's reply does not help
    events:
      - {event: RequestSent, with: {id: r1, service: billing}}
      - {event: RequestSent, with: {id: r2, service: search}}
      - {at: 29.999s, event: ReplyReceived, with: {id: r2}}
    expect:
      - {at: 30s, row: {id: r1, service: billing}}

  - name: a reply at the deadline is too late
    events:
      - {event: RequestSent, with: {id: r1}}
      - {at: 30s, event: ReplyReceived, with: {id: r1}}
    expect:
      - {at: 30s, row: {id: r1}}
