display_name: Phi Accrual Extension
type: phi_accrual
description: Sets up and reports the failure detector that heartbeats feed.

status:
  disable_codecov_badge: true
  class: extension
  stability:
    beta: [extension]

attributes:
  processor:
    description: The id of the cep processor that runs the detector.
    type: string
  source:
    description: The source of the heartbeats.
    type: string
  state:
    description: One of alive, suspected, left and awaited.
    type: string

telemetry:
  metrics:
    phi_accrual_phi:
      enabled: true
      stability: development
      description: The suspicion of each source, or of the 1,000 most suspect.
      unit: "1"
      attributes: [processor, source]
      gauge: {value_type: double, async: true}
    phi_accrual_sources:
      enabled: true
      stability: development
      description: The sources in each state.
      unit: "{source}"
      attributes: [processor, state]
      gauge: {value_type: int, async: true}
