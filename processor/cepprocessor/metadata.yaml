display_name: CEP Processor
type: cep
description: Runs EPL rules over log records, and emits what they find as log records.

status:
  disable_codecov_badge: true
  class: processor
  stability:
    beta: [logs]

tests:
  config:
    rules: [testdata/rules.epl]
    storage: memory

attributes:
  processor:
    description: The processor's id.
    type: string
  rule:
    description: The rule's name.
    type: string

telemetry:
  metrics:
    cep_clock_delay:
      enabled: true
      stability: development
      description: How far the rules' clock trails now.
      unit: "ms"
      attributes: [processor]
      gauge: {value_type: int, async: true}
    cep_clock_jumps:
      enabled: true
      stability: development
      description: Steps of the machine's clock by over a second, in either direction, and suspends.
      unit: "{jump}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_cluster_lag:
      enabled: true
      stability: development
      description: Entries of this member's partitions that are yet to run.
      unit: "{entry}"
      attributes: [processor]
      gauge: {value_type: int, async: true}
    cep_cluster_partitions:
      enabled: true
      stability: development
      description: Partitions that this member owns and has caught up with.
      unit: "{partition}"
      attributes: [processor]
      gauge: {value_type: int, async: true}
    cep_cluster_sent:
      enabled: true
      stability: development
      description: What this member's input came to in the cluster's journal, before compression.
      unit: By
      attributes: [processor]
      sum: {value_type: int, monotonic: true, async: true}
    cep_damaged_values:
      enabled: true
      stability: development
      description: Stored values that were found damaged at the start, and set aside.
      unit: "{value}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_early_records:
      enabled: true
      stability: development
      description: Records that ran before the clock was due to reach them, because too many were waiting.
      unit: "{record}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_failed_reloads:
      enabled: true
      stability: development
      description: Changes to the rule files that were refused.
      unit: "{reload}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_future_records:
      enabled: true
      stability: development
      description: Records stamped over a second in the future, which counted as now.
      unit: "{record}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_gap_time:
      enabled: true
      stability: development
      description: Time spent stopped, suspended, stalled or refusing batches.
      unit: "ms"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_gaps:
      enabled: true
      stability: development
      description: Stretches of over a second spent stopped, suspended, stalled or refusing batches.
      unit: "{gap}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_late_records:
      enabled: true
      stability: development
      description: Records that came after the clock had passed their time.
      unit: "{record}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_refused_batches:
      enabled: true
      stability: development
      description: Batches answered with an error that asks the sender to retry.
      unit: "{batch}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_retried_records:
      enabled: true
      stability: development
      description: Records that the rules skipped because they had seen them.
      unit: "{record}"
      attributes: [processor]
      sum: {value_type: int, async: true, monotonic: true}
    cep_rule_events:
      enabled: true
      stability: development
      description: Events that passed the rule's filters.
      unit: "{event}"
      attributes: [processor, rule]
      sum: {value_type: int, async: true, monotonic: true}
    cep_rule_late_events:
      enabled: true
      stability: development
      description: Those of the rule's events that came after the clock had passed their time.
      unit: "{event}"
      attributes: [processor, rule]
      sum: {value_type: int, async: true, monotonic: true}
    cep_rule_matches:
      enabled: true
      stability: development
      description: Rows that the rule emitted.
      unit: "{match}"
      attributes: [processor, rule]
      sum: {value_type: int, async: true, monotonic: true}
    cep_rule_shed:
      enabled: true
      stability: development
      description: Pieces of state that the rule dropped at its limit.
      unit: "{item}"
      attributes: [processor, rule]
      sum: {value_type: int, async: true, monotonic: true}
    cep_rule_state_size:
      enabled: true
      stability: development
      description: The size of the rule's state.
      unit: "By"
      attributes: [processor, rule]
      gauge: {value_type: int, async: true}
    cep_rule_unconverted_values:
      enabled: true
      stability: development
      description: Values that became null, in the event types that the rule reads, because they were not of the declared type.
      unit: "{value}"
      attributes: [processor, rule]
      sum: {value_type: int, async: true, monotonic: true}
    cep_skewed_sources:
      enabled: true
      stability: development
      description: Sources whose stamps are being corrected.
      unit: "{source}"
      attributes: [processor]
      gauge: {value_type: int, async: true}
    cep_snapshot_pause:
      enabled: true
      stability: development
      description: How long the latest snapshot held input up.
      unit: "us"
      attributes: [processor]
      gauge: {value_type: int, async: true}
    cep_undelivered_matches:
      enabled: true
      stability: development
      description: Matches that the pipeline has yet to take.
      unit: "{match}"
      attributes: [processor]
      gauge: {value_type: int, async: true}
    cep_untaken_matches:
      enabled: true
      stability: development
      description: Matches kept because no exporter took one of their actions.
      unit: "{match}"
      attributes: [processor]
      gauge: {value_type: int, async: true}
    cep_waiting_records:
      enabled: true
      stability: development
      description: Records waiting for the clock.
      unit: "{record}"
      attributes: [processor]
      gauge: {value_type: int, async: true}
