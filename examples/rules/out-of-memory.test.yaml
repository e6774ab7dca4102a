tests:
  - name: one node's kills do not hide another's
    events:
      - at: 0s
        log: "kernel: Out of memory: Killed process 4242 (java) total-vm:8123456kB"
        with: {"@resource": {host.name: app-1}}
        repeat: 5
        every: 1m
      - at: 2m
        log: "kernel: Out of memory: Killed process 77 (postgres) total-vm:923456kB"
        with: {"@resource": {host.name: db-1}}
    until: 1h
    expect:
      - {at: 0s, message: The kernel killed java on app-1}
      - {at: 2m, message: The kernel killed postgres on db-1}
