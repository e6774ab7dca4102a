# Run with: reflex test rules
tests:
  - name: a job that overruns is reported at its estimate
    events:
      - {event: job.start, with: {job_id: a, name: backup, estimate_seconds: 60, host.name: db-1}}
    until: 1h
    expect:
      - {at: 1m, rule: job_overdue, message: Job backup on db-1 overran its estimate}

  - name: a job that ends in time is not
    events:
      - {event: job.start, with: {job_id: a, name: backup, estimate_seconds: 60}}
      - {at: 59s, event: job.complete, with: {job_id: a}}
    until: 1h
    expect: []
