tests:
  - name: up and down each minute
    events:
      - {at: 0m, event: LinkState, with: {link: eth0, up: true}, repeat: 3, every: 2m}
      - {at: 1m, event: LinkState, with: {link: eth0, up: false}, repeat: 2, every: 2m}
    until: 2d
    expect:
      - {at: 4m, state: firing, row: {link: eth0, changes: 4}}
      - {at: 11m, state: resolved}

  - name: two steady links in different states
    events:
      - {at: 0s, event: LinkState, with: {link: eth0, up: true}, repeat: 10, every: 1m}
      - {at: 30s, event: LinkState, with: {link: eth1, up: false}, repeat: 10, every: 1m}
    until: 30m
    expect: []
