display_name: Webhook Exporter
type: webhook
description: Posts matches, in order, as JSON, CloudEvents or a template, or to Slack or Alertmanager.

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs]

tests:
  config:
    endpoint: http://localhost:1
    dry_run: true
