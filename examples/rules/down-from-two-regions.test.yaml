tests:
  - name: down when the second region agrees, up when one recovers
    events:
      - {at: 0s, event: UrlProbe, with: {url: "https://example.com", region: eu, ok: false}, repeat: 3, every: 10s}
      - {at: 30s, event: UrlProbe, with: {url: "https://example.com", region: us, ok: false}}
      - {at: 1m, event: UrlProbe, with: {url: "https://example.com", region: eu, ok: true}}
    until: 30m
    expect:
      - {at: 30s, state: firing, row: {regions: 2}}
      - {at: 1m, state: resolved}
