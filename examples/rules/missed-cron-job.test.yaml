timezone: Europe/Berlin
tests:
  - name: it runs on the first night, but not on the second
    events:
      - {at: 2024-01-01 02:00:03, event: job.start, with: {name: billing}}
      - {at: 2024-01-02 02:00:00, event: job.start, with: {name: backup}}
    until: 2024-01-02 12:00:00
    expect:
      - {at: 2024-01-02 02:15:00, row: {job: billing}}
