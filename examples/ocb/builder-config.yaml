# Builds Reflex's components into a distribution of your own. In this directory:
#   go run go.opentelemetry.io/collector/cmd/builder@v0.165.0 --config builder-config.yaml
#   build/otelcol-custom --config config.yaml
# Any other component of ../../builder-config.yaml is added in the same way.
dist:
  name: otelcol-custom
  output_path: ./build

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0

processors:
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/processor/cepprocessor

connectors:
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/connector/eventsconnector

exporters:
  - gomod: github.com/otelcol-reflex/reflex v0.0.0
    import: github.com/otelcol-reflex/reflex/exporter/logexporter

extensions:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.0

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0

replaces:
  # Your clone of Reflex: an absolute path, or one from output_path.
  - github.com/otelcol-reflex/reflex => ../../..
