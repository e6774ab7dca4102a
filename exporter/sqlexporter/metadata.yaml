display_name: SQL Exporter
type: sql
description: Writes each match exactly once to SQLite, PostgreSQL, MySQL or MariaDB.

status:
  disable_codecov_badge: true
  class: exporter
  stability:
    beta: [logs]

tests:
  config:
    dsn: ":memory:"
