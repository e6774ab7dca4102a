tests:
  - name: only the job that overruns is reported
    events:
      - {event: job.start, with: {job_id: a, name: render, estimate_seconds: 60, host.name: node-1}}
      - {event: job.start, with: {job_id: b, name: index, estimate_seconds: 60, host.name: node-2}}
      - {event: job.start, with: {job_id: c, name: crawl, estimate_seconds: 60, host.name: node-2}}
      - {at: 10s, event: job.error, with: {job_id: c}}
      - {at: 59s, event: job.complete, with: {job_id: b}}
      - {at: 5m, event: job.complete, with: {job_id: a}}
    expect:
      - {at: 1m, message: Job render on node-1 overran its estimate, row: {job_id: a}}
