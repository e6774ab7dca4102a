version: "2"

run:
  build-tags: [integration, packages]
  timeout: 20m

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, misspell, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    depguard:
      rules: # the layout of docs/architecture.md
        engine:
          files: ["${config-path}/epl/**"]
          list-mode: lax
          allow: [github.com/otelcol-reflex/reflex/epl]
          deny:
            - {pkg: go.opentelemetry.io, desc: the engine knows nothing of the collector}
            - {pkg: github.com/open-telemetry, desc: the engine knows nothing of the collector}
            - {pkg: github.com/otelcol-reflex/reflex, desc: the engine stands alone}
        engine-does-no-io:
          files: ["${config-path}/epl/**", "!$test"]
          deny:
            - {pkg: os, desc: the engine does no I/O}
            - {pkg: net$, desc: the engine does no I/O}
            - {pkg: net/http, desc: the engine does no I/O}
            - {pkg: log, desc: the engine does no I/O}
            - {pkg: syscall, desc: the engine does no I/O}
        probe:
          files: ["${config-path}/probe/**"]
          list-mode: lax
          allow: [github.com/otelcol-reflex/reflex/epl, github.com/otelcol-reflex/reflex/probe]
          deny:
            - {pkg: github.com/otelcol-reflex/reflex, desc: probe may import only epl and the collector's APIs}
        # Only commands and tests put components together. This holds for any new component, with no entry here.
        components:
          files: ["!${config-path}/cmd/**", "!${config-path}/test/**", "!${config-path}/bench/**", "!$test"]
          deny:
            - {pkg: github.com/otelcol-reflex/reflex/receiver, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/processor, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/connector, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/exporter, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/extension, desc: components meet only in internal/registry}
            - {pkg: github.com/otelcol-reflex/reflex/cmd, desc: nothing imports a command}
            - {pkg: github.com/otelcol-reflex/reflex/examples, desc: nothing imports an example}
            - {pkg: github.com/otelcol-reflex/reflex/test, desc: only tests import test}
        host-access:
          files: ["!${config-path}/internal/hostaccess/**", "!$test"]
          deny:
            - {pkg: github.com/shirou/gopsutil, desc: host access goes through internal/hostaccess}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$', msg: the engine has no wall clock}
    govet:
      disable: [unsafeptr] # the engine's arenas use unsafe by design
    misspell:
      ignore-rules: [cancelled, mosquitto]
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
    rules:
      # Go itself lets only a component import its own internal packages.
      - {linters: [depguard], text: "import '[^']*/reflex/(receiver|processor|connector|exporter|extension)/\\w+/internal[/'].*list 'components'"}
      - {linters: [forbidigo], path-except: ^epl/}
      - {linters: [forbidigo], path: _test\.go$}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
