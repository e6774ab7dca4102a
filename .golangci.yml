version: "2"

run:
  build-tags: [integration]
  timeout: 20m

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    depguard:
      rules:
        engine:
          files: ["**/epl/**/*.go", "**/epl/*.go"]
          deny:
            - {pkg: go.opentelemetry.io, desc: the engine knows nothing of the collector}
            - {pkg: github.com/open-telemetry, desc: the engine knows nothing of the collector}
            - {pkg: github.com/otelcol-reflex/reflex/internal, desc: the engine stands alone}
            - {pkg: github.com/otelcol-reflex/reflex/probe, desc: the engine stands alone}
        engine-does-no-io:
          files: ["**/epl/**/*.go", "**/epl/*.go", "!$test"]
          deny:
            - {pkg: os, desc: the engine does no I/O}
            - {pkg: net$, desc: the engine does no I/O}
            - {pkg: net/http, desc: the engine does no I/O}
        probe:
          files: ["${config-path}/probe/**"]
          deny:
            - {pkg: github.com/otelcol-reflex/reflex/internal, desc: probe may import only epl and the collector's APIs}
        # The commands put components together. A component's own tests and subpackages may import it.
        components:
          files: ["!**/cmd/**", "!**/test/**", "!**/bench/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/otelcol-reflex/reflex/extension/phiaccrualextension/internal
            - github.com/otelcol-reflex/reflex/processor/cepprocessor/internal
            - github.com/otelcol-reflex/reflex/exporter/logexporter/internal
            - github.com/otelcol-reflex/reflex/exporter/sqlexporter/internal
            - github.com/otelcol-reflex/reflex/exporter/webhookexporter/internal
            - github.com/otelcol-reflex/reflex/exporter/operationexporter/internal
            - github.com/otelcol-reflex/reflex/extension/console/internal
            - github.com/otelcol-reflex/reflex/extension/probeplatform/internal
            - github.com/otelcol-reflex/reflex/receiver/commandprobe/internal
            - github.com/otelcol-reflex/reflex/receiver/dynamicprobe/internal
            - github.com/otelcol-reflex/reflex/receiver/hostprobe/internal
            - github.com/otelcol-reflex/reflex/receiver/jmxprobe/internal
            - github.com/otelcol-reflex/reflex/receiver/jobprobe/internal
          deny:
            - {pkg: github.com/otelcol-reflex/reflex/receiver, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/processor, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/connector, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/exporter, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/extension, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/cmd, desc: nothing imports a command}
    govet:
      disable: [unsafeptr] # the engine's arenas use unsafe by design
    misspell:
      ignore-rules: [cancelled]
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
  exclusions:
    generated: lax
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
