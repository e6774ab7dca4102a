display_name: Job Probe
type: job_probe
description: Watches, starts and cancels jobs.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]

tests:
  config: {endpoint: "127.0.0.1:0"}
