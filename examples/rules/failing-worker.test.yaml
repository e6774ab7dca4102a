tests:
  - name: a dead worker is paused, relieved and dropped
    events:
      - {at: 0s, event: heartbeat, with: {source: w1}, repeat: 61, every: 1s}
      - {at: 0s, event: heartbeat, with: {source: w2}, repeat: 120, every: 1s}
      - {at: 10s, event: WorkAssigned, with: {job: finished, worker: w1}}
      - {at: 20s, event: WorkDone, with: {job: finished}}
      - {at: 30s, event: WorkAssigned, with: {job: stuck, worker: w1}}
      - {at: 30s, event: WorkAssigned, with: {job: elsewhere, worker: w2}}
    expect:
      - {at: 63.233s, rule: pause_worker, message: give w1 no new jobs}
      - {at: 63.372s, rule: move_job, message: move stuck away from w1}
      - {at: 63.562s, rule: drop_worker, message: drop w1}

  - name: a worker that is only late keeps its job
    events:
      - {at: 0s, event: heartbeat, with: {source: w1}, repeat: 61, every: 1s}
      - {at: 30s, event: WorkAssigned, with: {job: slow, worker: w1}}
      - {at: 63.3s, event: heartbeat, with: {source: w1}, repeat: 10, every: 1s}
    expect:
      - {at: 63.233s, rule: pause_worker, message: give w1 no new jobs}
      - {at: 63.3s, rule: resume_worker, message: give w1 jobs again}

  - name: a worker that says goodbye is not suspected
    events:
      - {at: 0s, event: heartbeat, with: {source: w1}, repeat: 61, every: 1s}
      - {at: 61s, event: heartbeat, with: {source: w1, leaving: true}}
    until: 1h
    expect: []
