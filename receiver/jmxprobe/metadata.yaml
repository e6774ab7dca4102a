display_name: JMX Probe
type: jmx_probe
description: Makes a probe of a JVM's MBeans, through Jolokia.

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    beta: [logs]
