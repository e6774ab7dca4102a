# The components of otelcol-reflex. `make generate` writes cmd/otelcol-reflex from this file.
# go.mod decides the versions that are built; a test checks that the ones here equal them.
dist:
  name: otelcol-reflex
  description: Reflex, an OpenTelemetry Collector that finds patterns in events and acts on them
  version: 0.1.0
  module: github.com/otelcol-reflex/reflex/cmd/otelcol-reflex
  output_path: ./cmd/otelcol-reflex

receivers:
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/devicereceiver
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/mqttreceiver
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/amqp1receiver
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/amqpreceiver
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/commandprobe
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/dynamicprobe
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/hostprobe
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/jmxprobe
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/receiver/jobprobe
  - gomod: go.opentelemetry.io/collector/receiver/nopreceiver v0.165.0
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/kafkareceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/syslogreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/tcplogreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/udplogreceiver v0.165.0

processors:
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/processor/cepprocessor
  - gomod: go.opentelemetry.io/collector/processor/batchprocessor v0.165.0
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/filterprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/resourceprocessor v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/processor/transformprocessor v0.165.0

exporters:
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/exporter/mqttexporter
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/exporter/amqp1exporter
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/exporter/amqpexporter
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/exporter/operationexporter
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/exporter/logexporter
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/exporter/sqlexporter
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/exporter/webhookexporter
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/kafkaexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/prometheusexporter v0.165.0

connectors:
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/connector/eventsconnector
  - gomod: go.opentelemetry.io/collector/connector/forwardconnector v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/connector/countconnector v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/connector/signaltometricsconnector v0.165.0

extensions:
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/extension/watchdogextension
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/extension/console
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/extension/probeplatform
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/extension/phiaccrualextension
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/basicauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/encoding/otlpencodingextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/pprofextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.0

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0
